"""Allowing for several comparisons. They share their documents, so they count as fewer than they are."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from longstory.stats.estimate import Estimate, one_error
from longstory.stats.uncertainty import LEVEL, UNSEEN_ERRORS

DRAWS = 20_000
FEWEST = 40  # draws beyond a statistic, below which their share says too little


def holm(p: Sequence[float], tests: int | None = None) -> np.ndarray:
    """Holm's adjusted p-values. In a family of more `tests` than are given, the others count as p = 1."""
    order = np.argsort(p)
    left = np.maximum((len(p) if tests is None else tests) - np.arange(len(p)), 1)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.asarray(p)[order] * left)
    return np.minimum(adjusted, 1)


class Chance:
    """How the scores of several runs would move together, by chance alone."""

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        influence = np.nan_to_num([each.influence_of(each.documents.group).mean(axis=0) for each in estimates])
        unseen = UNSEEN_ERRORS / 2 * one_error(estimates[0].metric, estimates[0].documents) ** 2
        self.covariance = influence @ influence.T + (unseen + 1e-18) * np.eye(len(estimates))
        self.draws = np.random.default_rng(0).multivariate_normal(np.zeros(len(estimates)), self.covariance, DRAWS)

    def against(self, reference: int) -> np.ndarray:
        """[draw, run]: each run's difference from this one, in standard errors."""
        variances = self.covariance.diagonal() + self.covariance[reference, reference] - 2 * self.covariance[reference]
        return (self.draws - self.draws[:, [reference]]) / np.sqrt(variances.clip(min=1e-30))

    def step_down(self, p: Sequence[float], reference: int) -> np.ndarray:
        """The max-t adjustment of the other runs' two-sided tests against one (Westfall and Young 1993)."""
        order = np.argsort(p)
        sizes = np.abs(np.delete(self.against(reference), reference, axis=1))[:, order]
        largest = np.maximum.accumulate(sizes[:, ::-1], axis=1)[:, ::-1]  # of each test and those less significant
        return np.maximum.accumulate(_adjusted(np.array(p)[order], largest, holm(p)[order]))[order.argsort()]

    def among_all_pairs(self, p: Sequence[float]) -> np.ndarray:
        """The same in one step, for tests whose reference was picked by its score: any pair might have been tested."""
        runs = len(self.covariance)
        largest = np.max([self.against(run).max(axis=1) for run in range(runs)], axis=0)[:, None]
        return _adjusted(np.array(p), largest, holm(p, runs * (runs - 1) // 2))

    def level_for_the_rivals(self, reference: int) -> float:
        """The two-sided level at which all the other runs' upper bounds against this one hold together."""
        return float(2 * ndtr(-max(np.quantile(self.against(reference).max(axis=1), 1 - LEVEL), ndtri(1 - LEVEL))))


def _adjusted(p: np.ndarray, largest: np.ndarray, at_most: np.ndarray) -> np.ndarray:
    beyond = (largest >= -ndtri(p / 2)).sum(axis=0)
    return np.where(beyond < FEWEST, at_most, np.clip(beyond / DRAWS, p, at_most))
