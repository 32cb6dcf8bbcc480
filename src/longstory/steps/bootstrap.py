"""Score every run, and test the differences."""

from pathlib import Path

import pandas as pd

from longstory.files import write_table
from longstory.report.results import write_csv
from longstory.stats.comparisons import against_best, comparisons
from longstory.stats.optimism import winner_scores
from longstory.stats.scores import scores


def bootstrap(
    output: Path, *, study: Path, baseline: str, portable: list[str], metric: str, margin: float, resamples: int
) -> None:
    """Only `portable` strategies, which work on new documents, can win; unless a dataset ran no other."""
    folder = study.parent
    predictions = pd.read_parquet(folder / "predictions.parquet")
    tests = comparisons(predictions, baseline=baseline, metric=metric, margin=margin, resamples=resamples)
    write_csv(tests, folder / "comparisons.csv")
    usable = predictions["strategy"].isin(portable)
    contest = predictions[usable | ~usable.groupby(predictions["dataset"]).transform("any")]
    best = against_best(contest, metric=metric, margin=margin, resamples=resamples)
    write_table(best, folder / "data" / "against_best.parquet")
    write_table(winner_scores(contest, metric=metric, resamples=resamples), folder / "data" / "winners.parquet")
    write_csv(scores(predictions, resamples=resamples), output)
