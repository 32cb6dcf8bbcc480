"""A run's score, or the difference of two, with each document's part in it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from longstory.stats.metrics import from_tallies, roc_auc, tally
from longstory.stats.runs import Documents, Run

TALLIES_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Estimate:
    """A metric pooled over folds: of one run, or of the first of two less the second."""

    metric: str
    runs: tuple[Run, ...]
    by_seed: np.ndarray
    influence: np.ndarray  # [seed, document]: the fall without that document, centred (the jackknife)

    @property
    def value(self) -> float:
        return float(self.by_seed.mean())

    @property
    def documents(self) -> Documents:
        return self.runs[0].documents

    def influence_of(self, part: np.ndarray) -> np.ndarray:
        """[seed, part]: the influence of each group or fold, given that of each document."""
        return np.array([np.bincount(part, influence) for influence in self.influence])

    def __sub__(self, other: "Estimate") -> "Estimate":
        runs = self.runs + other.runs
        return Estimate(self.metric, runs, self.by_seed - other.by_seed, self.influence - other.influence)


def estimate(metric: str, run: Run) -> Estimate:
    truth, classes = run.documents.truth, run.documents.classes
    seeds = [
        roc_auc(truth, partial(run.probability, seed, slice(None)), classes)
        if metric == "roc_auc"
        else _jackknife(metric, truth, predicted, classes)
        for seed, predicted in enumerate(run.predicted)
    ]
    values, falls = map(np.array, zip(*seeds, strict=True))
    return Estimate(metric, (run,), values, falls - falls.mean(axis=1, keepdims=True))


def by_fold(metric: str, run: Run) -> np.ndarray:
    """[seed, fold]: the metric of each test fold alone."""
    truth, classes, fold = run.documents.truth, run.documents.classes, run.documents.fold
    if metric != "roc_auc":
        return from_tallies(metric, np.array([tally(truth, row, classes, fold) for row in run.predicted]))
    folds = [np.flatnonzero(fold == number) for number in range(fold.max() + 1)]
    return np.array(
        [
            [roc_auc(truth[among], partial(run.probability, seed, among), classes)[0] for among in folds]
            for seed in range(len(run.predicted))
        ]
    )


def _jackknife(metric: str, truth: np.ndarray, predicted: np.ndarray, classes: int) -> tuple[float, np.ndarray]:
    """The metric, and its fall without each document, found once for each cell of the confusion matrix."""
    whole = tally(truth, predicted, classes)[0]
    value = float(from_tallies(metric, whole))
    cell = truth * classes + predicted
    filled = np.flatnonzero(np.bincount(cell))
    falls = np.zeros(classes**2)
    for cells in np.array_split(filled, 1 + len(filled) * classes // TALLIES_AT_ONCE):
        each = tally(cells // classes, cells % classes, classes, np.arange(len(cells)))
        falls[cells] = value - from_tallies(metric, whole - each)
    return value, falls[cell]
