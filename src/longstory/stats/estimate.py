"""A run's score, or the difference of two, with each document's part in it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from longstory.stats import several
from longstory.stats.metrics import METRICS, from_tallies, tally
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

    @property
    def bounds(self) -> tuple[float, float]:
        lowest = -1 if self.metric == "mcc" else 0
        return (lowest, 1) if len(self.runs) == 1 else (lowest - 1, 1 - lowest)

    def influence_of(self, part: np.ndarray) -> np.ndarray:
        """[seed, part]: the influence of each group or fold, given that of each document."""
        return np.array([np.bincount(part, influence) for influence in self.influence])

    def __sub__(self, other: Estimate) -> Estimate:
        runs = self.runs + other.runs
        return Estimate(self.metric, runs, self.by_seed - other.by_seed, self.influence - other.influence)


def estimate(metric: str, run: Run) -> Estimate:
    truth, classes = run.documents.truth, run.documents.classes
    if metric == "roc_auc":
        seeds = [(auc.pooled, auc.falls) for auc in run.aucs]
    elif run.documents.several:
        seeds = [several.jackknife(metric, truth, predicted) for predicted in run.predicted]
    else:
        seeds = [_jackknife(metric, truth, predicted, classes) for predicted in run.predicted]
    values, falls = map(np.array, zip(*seeds, strict=True))
    return Estimate(metric, (run,), values, falls - falls.mean(axis=1, keepdims=True))


def by_fold(metric: str, run: Run) -> np.ndarray:
    """[seed, fold]: the metric of each test fold alone."""
    if metric == "roc_auc":
        return np.array([auc.by_fold for auc in run.aucs])
    truth, classes, seeds = run.documents.truth, run.documents.classes, zip(run.predicted, run.folds, strict=True)
    if run.documents.several:
        return np.array(
            [[several.score(metric, truth[fold == n], row[fold == n]) for n in np.unique(fold)] for row, fold in seeds]
        )
    return from_tallies(metric, np.array([tally(truth, row, classes, fold) for row, fold in seeds]))


@lru_cache(maxsize=len(METRICS))
def one_error(metric: str, documents: Documents) -> float:
    """How far one mistake moves a perfect score: the root mean square over the classes that it could be in."""
    if documents.several:
        return several.one_error(metric, documents.truth)
    sizes = np.bincount(documents.truth)
    sizes = sizes[sizes > 0].astype(float)
    if metric == "roc_auc":  # the document is ranked at random
        falls = 0.5 / sizes / (len(sizes) if len(sizes) > 2 else 1)
    else:  # it is taken for the commonest other class
        missed, order = np.eye(len(sizes)), sizes.argsort()
        called = missed[np.where(np.arange(len(sizes)) == order[-1], order[-2:][0], order[-1])]
        falls = 1 - from_tallies(metric, sizes + np.stack([0 * missed, called - missed, -missed], axis=1))
    return float(np.sqrt(np.square(falls).mean()))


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
