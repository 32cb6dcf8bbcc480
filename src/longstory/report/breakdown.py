"""Scores by class and by document length."""

from collections.abc import Iterator

import pandas as pd

from longstory.labels import counts
from longstory.report.results import KEY, Results
from longstory.report.typeset import Table
from longstory.stats.quality import by_class as tally

LENGTH_BANDS = 4


def breakdowns(results: Results) -> Iterator[Table]:
    """Over all seeds together. Lengths are judged by accuracy, which a band with one class still has."""
    for dataset, documents in results.data("documents").groupby("dataset", sort=False):
        bands = pd.qcut(documents["words"].rank(method="min"), LENGTH_BANDS, labels=False, duplicates="drop").fillna(0)
        extent = documents["words"].groupby(bands).agg(["min", "max"])
        names = {band: f"{low:,} to {high:,} words" for band, low, high in extent.itertuples()}
        bands = bands.set_axis(documents["id"])
        classes = counts(documents["label"]).index
        by_class, by_length, ids = [], [], None
        for run in (run for run in results.runs if run["dataset"] == dataset):
            own = results.predictions(run, ["id", "label", "predicted"])
            is_right = own["label"] == own["predicted"]
            tallies, named = tally(own).set_index("label").reindex(classes), {name: run[name] for name in KEY}
            f1 = 2 * tallies["right"] / (tallies["documents"] + tallies["answered"])
            by_class.append(named | f1.add_prefix("class ").to_dict())
            if not own["id"].equals(ids):  # as a rule, every run lists the documents alike
                ids, band = own["id"], own["id"].map(bands)
            by_length.append(named | is_right.groupby(band).mean().rename(names).to_dict())
        for name, caption, rows in (
            ("by_class", "F1 of each class", by_class),
            ("by_length", "Accuracy by document length", by_length),
        ):
            yield Table(f"{name}-{dataset}", caption, pd.DataFrame(rows).astype({"budget": "Int64"}))
