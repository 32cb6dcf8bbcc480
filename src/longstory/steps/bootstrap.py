"""Score every run, and test the differences."""

from pathlib import Path
from typing import Any

from longstory.parquet import write_table
from longstory.report.results import Results, write_csv
from longstory.stats.comparisons import against_best
from longstory.stats.comparisons import comparisons as against_baseline
from longstory.stats.optimism import winner_scores
from longstory.stats.runs import datasets, line_up
from longstory.stats.scores import scores as with_intervals


def bootstrap(*, record: Path, scores: Path, comparisons: Path, **others: Any) -> None:
    """Only portable strategies, which work on new documents, can win; unless a dataset ran no other."""
    folder, results = record.parent, Results(record.parent)
    metric, margin, resamples = (results.settings[key] for key in ("metric", "margin", "resamples"))
    portable = [name for name, strategy in results.study["strategies"].items() if strategy["portable"]]
    runs = line_up(
        results.predictions(run, seed=seed)
        for run in results.runs
        for seed in sorted({training["seed"] for training in run["trainings"]})
    )
    tests = against_baseline(runs, baseline=results.baseline, metric=metric, margin=margin, resamples=resamples)
    write_csv(tests, comparisons)
    contest = []
    for own in datasets(runs):
        contest += [run for run in own if run.key["strategy"] in portable] or own
    best = against_best(contest, metric=metric, margin=margin, resamples=resamples)
    write_table(best, folder / "data" / "against_best.parquet")
    write_table(winner_scores(contest, metric=metric, resamples=resamples), folder / "data" / "winners.parquet")
    write_csv(with_intervals(runs, resamples=resamples), scores)
