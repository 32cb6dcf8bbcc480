"""The bootstrap over documents, at a cost that does not grow with their number.

Documents that agree in their label and in every prediction are interchangeable, so a resample is one
multinomial draw over those cells. Where cells are many, for ROC AUC and for several labels, a resample's score is
the sum of its documents' influences, and documents of nearly equal influence make the cells.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from longstory.stats.estimate import Estimate
from longstory.stats.metrics import from_tallies, tally
from longstory.stats.runs import Run

MOST_CELLS = 256
INFLUENCE_CELLS = 24
RESAMPLES_AT_ONCE = 2_000


def resample(estimates: Sequence[Estimate], resamples: int) -> list[np.ndarray]:
    """Each estimate's value in resamples of the groups, as a mean over seeds.

    The estimates are metrics of the same runs. The draws depend on nothing but those runs' predictions.
    """
    runs = estimates[0].runs
    metrics = [estimate.metric for estimate in estimates if estimate.metric != "roc_auc"]
    cell = _cells(runs) if metrics and not runs[0].documents.several else None
    exact = {} if cell is None else _exact(metrics, runs, cell, resamples)
    return [exact[e.metric] if e.metric in exact else _linear(e, resamples) for e in estimates]


def _cells(runs: Sequence[Run]) -> np.ndarray | None:
    """The cell of each group, or None if there are too many."""
    documents = runs[0].documents
    cell = documents.truth
    for predicted in (row for run in runs for row in run.predicted):
        cell, distinct = pd.factorize(cell * documents.classes + predicted)
        if len(distinct) > MOST_CELLS:
            return None
    # Sums of random 64-bit marks are equal just for groups that hold the same cells, in whatever order.
    marks = np.random.default_rng(0).integers(2**64, size=MOST_CELLS, dtype=np.uint64)
    contents = np.zeros(documents.groups, np.uint64)
    np.add.at(contents, documents.group, marks[cell])
    cell, distinct = pd.factorize(contents)
    return cell if len(distinct) <= MOST_CELLS else None


def _exact(metrics: list[str], runs: Sequence[Run], cell: np.ndarray, resamples: int) -> dict[str, np.ndarray]:
    documents = runs[0].documents
    sizes = np.bincount(cell)
    counts = np.random.default_rng(0).multinomial(len(cell), sizes / len(cell), resamples).astype(float)
    example = np.empty(len(sizes), int)  # any one of a cell's groups stands for all
    example[cell] = np.arange(len(cell))
    rows = np.flatnonzero(np.isin(documents.group, example, kind="table"))
    part = cell[documents.group[rows]]
    values = np.zeros((len(metrics), len(runs), resamples))
    for number, run in enumerate(runs):
        for predicted in run.predicted:
            of_one_group = tally(documents.truth[rows], predicted[rows], documents.classes, part).reshape(
                len(sizes), -1
            )
            for start in range(0, resamples, RESAMPLES_AT_ONCE):
                block = slice(start, start + RESAMPLES_AT_ONCE)
                tallies = (counts[block] @ of_one_group).reshape(-1, 3, documents.classes)
                values[:, number, block] += [from_tallies(metric, tallies) / len(run.predicted) for metric in metrics]
    return dict(zip(metrics, np.subtract.reduce(values, axis=1), strict=True))


def _linear(estimate: Estimate, resamples: int) -> np.ndarray:
    influence = estimate.influence_of(estimate.documents.group).mean(axis=0)
    step = np.abs(influence).max() / (INFLUENCE_CELLS / 2)
    cell = pd.factorize(np.rint(influence / (step or 1)))[0]
    sizes = np.bincount(cell)
    means = np.bincount(cell, influence) / sizes
    rng = np.random.default_rng(0)
    between = rng.multinomial(len(cell), sizes / len(cell), resamples) @ means
    within = rng.normal(0, np.linalg.norm(influence - means[cell]), resamples)
    return estimate.value + between + within
