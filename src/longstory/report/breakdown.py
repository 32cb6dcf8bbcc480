"""Scores by class and by document length."""

from collections.abc import Iterator

import pandas as pd

from longstory.report.results import KEY, Results
from longstory.report.table import Table

LENGTH_BANDS = 4


def breakdowns(results: Results) -> Iterator[Table]:
    """Over all seeds together. Lengths are judged by accuracy, which a band with one class still has."""
    predictions = pd.read_parquet(results.path("predictions.parquet"), columns=[*KEY, "id", "label", "predicted"])
    for dataset, documents in results.data("documents").groupby("dataset", sort=False):
        bands = pd.qcut(documents["words"].rank(method="min"), LENGTH_BANDS, labels=False, duplicates="drop").fillna(0)
        extent = documents["words"].groupby(bands).agg(["min", "max"])
        names = {band: f"{low:,} to {high:,} words" for band, low, high in extent.itertuples()}
        own = predictions[predictions["dataset"] == dataset]
        own = own.assign(band=own["id"].map(bands.set_axis(documents["id"])), right=own["label"] == own["predicted"])
        classes = documents["label"].value_counts().index
        by_class, by_length = [], []
        for key, run in own.groupby(KEY, dropna=False, sort=False):
            right, true, said = (
                labels.value_counts().reindex(classes, fill_value=0)
                for labels in (run["label"][run["right"]], run["label"], run["predicted"])
            )
            named = dict(zip(KEY, key, strict=True))
            by_class.append(named | dict((2 * right / (true + said)).add_prefix("class ")))
            by_length.append(named | dict(run.groupby("band")["right"].mean().rename(names)))
        for name, caption, rows in (
            ("by_class", "F1 of each class", by_class),
            ("by_length", "Accuracy by document length", by_length),
        ):
            yield Table(f"{name}-{dataset}", caption, pd.DataFrame(rows).astype({"budget": "Int64"}))
