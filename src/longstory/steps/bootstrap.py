"""Score every run, and test the differences."""

from pathlib import Path

from longstory.files import write_table
from longstory.report.results import Results, write_csv
from longstory.stats.comparisons import against_best, comparisons
from longstory.stats.optimism import winner_scores
from longstory.stats.runs import datasets, line_up
from longstory.stats.scores import scores


def bootstrap(
    output: Path, *, study: Path, baseline: str, portable: list[str], metric: str, margin: float, resamples: int
) -> None:
    """Only `portable` strategies, which work on new documents, can win; unless a dataset ran no other."""
    folder = study.parent
    results = Results(folder)
    runs = line_up(
        results.predictions(run, seed=seed)
        for run in results.runs
        for seed in {training["seed"] for training in run["trainings"]}
    )
    tests = comparisons(runs, baseline=baseline, metric=metric, margin=margin, resamples=resamples)
    write_csv(tests, folder / "comparisons.csv")
    contest = []
    for own in datasets(runs):
        contest += [run for run in own if run.key["strategy"] in portable] or own
    best = against_best(contest, metric=metric, margin=margin, resamples=resamples)
    write_table(best, folder / "data" / "against_best.parquet")
    write_table(winner_scores(contest, metric=metric, resamples=resamples), folder / "data" / "winners.parquet")
    write_csv(scores(runs, resamples=resamples), output)
