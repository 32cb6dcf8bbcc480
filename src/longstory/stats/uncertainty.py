"""How far an estimate would move if the whole study were done again: new documents, new trainings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from longstory.stats.estimate import Estimate, one_error

LEVEL = 0.05

# Two documents in different folds each train the model that tests the other. Resampling sees the variance
# of both effects but not their covariance, which by Cauchy-Schwarz can add as much again, and no more.
# For a single split, this is Nadeau and Bengio's (2003) factor with a test set as large as the training set.
TRAINING_FACTOR = 2.0

# Resampling cannot draw a mistake that the sample lacks, so the variance of two is added (Agresti and Coull 1998).
UNSEEN_ERRORS = 2

ROUNDING = 1e-12
WIDEST = 4.0  # of any interval: a difference in MCC runs from -2 to 2


@dataclass(frozen=True)
class Uncertainty:
    """A standard error with its degrees of freedom, from so many groups.

    As in a score test, the spread is taken about the value being tested, not about the estimate. So a handful of
    documents that all agree prove nothing.
    """

    error: float
    freedom: float
    groups: float = np.inf
    factor: float = TRAINING_FACTOR

    def reach(self, level: float = LEVEL) -> float:
        """Half the width of the two-sided interval."""
        t = stdtrit(self.freedom, 1 - level / 2)
        room = np.maximum(1 - self.factor * t**2 / self.groups, ROUNDING)
        return float(np.minimum(self.error * t / np.sqrt(room), WIDEST))

    def chance_above(self, distance: float) -> float:
        """The chance that an estimate lies so far above the truth, or farther."""
        return float(stdtr(self.freedom, -distance / np.sqrt(self.error**2 + self.factor * distance**2 / self.groups)))


@dataclass(frozen=True)
class Luck:
    """The variance of an estimate as its folds or seeds show it, and the part that documents explain."""

    seen: float = 0
    explained: float = 0
    freedom: int = 1

    @property
    def excess(self) -> float:
        return self.seen - self.explained


def uncertainty(estimate: Estimate, draws: np.ndarray, *, one_model: bool = False) -> Uncertainty:
    """The spread of the resamples; widened for the variance of training, unless `one_model` is judged as it is."""
    factor = 1 if one_model else TRAINING_FACTOR
    groups = estimate.documents.groups
    if groups < 2 or np.isnan(estimate.value):
        return Uncertainty(np.nan, np.nan)
    sampling = float(draws.var()) * groups / (groups - 1)
    one_group = one_error(estimate.metric, estimate.documents) * len(estimate.documents) / groups
    shared = factor * (sampling + UNSEEN_ERRORS * one_group**2)
    # A training that went well or badly shows in both its fold and its seed, so only the larger counts.
    luck = max(Luck(), _between_folds(estimate, sampling), _between_seeds(estimate), key=lambda x: x.excess)
    variance = shared + luck.excess
    # Satterthwaite 1946: a few folds or seeds tell little about their own variance.
    freedom = variance**2 / (shared**2 / (groups - 1) + luck.seen**2 / luck.freedom)
    return Uncertainty(variance**0.5, freedom, groups, factor)


def _between_folds(estimate: Estimate, sampling: float) -> Luck:
    folds = estimate.influence_of(estimate.documents.fold).mean(axis=0)
    # Where every run was dealt several times, the deals show the luck of training, and have averaged most of it out.
    if len(folds) < 2 or all((run.folds != run.folds[0]).any() for run in estimate.runs):
        return Luck()
    return Luck(float(len(folds) * folds.var(ddof=1)), sampling, len(folds) - 1)


def _between_seeds(estimate: Estimate) -> Luck:
    seeds = len(estimate.by_seed)
    if seeds < 2:
        return Luck()
    # The seeds' disagreement on single documents is in the resamples already.
    explained = estimate.influence_of(estimate.documents.group).var(axis=0, ddof=1).sum()
    return Luck(float(estimate.by_seed.var(ddof=1)) / seeds, float(explained) / seeds, seeds - 1)
