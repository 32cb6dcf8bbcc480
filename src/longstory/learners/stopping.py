"""When to stop reading: once the answer leads by more than the rest of the document is likely to change."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

LEVELS = 200


@dataclass(frozen=True)
class Stopping:
    swings: NDArray[np.float64]
    """For each stage but the last, how far reading to the end tends to move an answer's lead."""
    levels: NDArray[np.float64]
    """Leads, in swings, at which one might stop, from the hastiest up."""
    tokens: NDArray[np.float64]
    """For each level, the mean tokens read."""
    losses: NDArray[np.float64]
    """For each level, the share of documents that would be right had all been read, less the share that is."""

    @classmethod
    def fit(cls, logits: NDArray[np.float64], tokens: NDArray[np.number], weights: NDArray[np.float64]) -> Self:
        """From held-out documents' logits [stage, document, class], and the tokens read by then [stage, document].

        The loss is the one that the last stage's probabilities expect, which is far less noisy than a count of errors.
        """
        documents, top = np.arange(logits.shape[1]), logits.argsort(axis=2)[:-1, :, -2:]
        moved = np.diff(np.take_along_axis(logits[-1] - logits[:-1], top, axis=2))[..., 0]
        swings = np.sqrt(np.square(moved).mean(axis=1)) + 1e-9
        sureness, final = _lead(logits[:-1]) / swings[:, None], softmax(logits[-1], axis=1)
        levels = np.concatenate([[0], np.quantile(sureness[0], np.arange(1, LEVELS) / LEVELS), [np.inf]])
        stages = [_first(sureness >= level) for level in levels]
        lost = [final.max(axis=1) - final[documents, logits[stage, documents].argmax(axis=1)] for stage in stages]
        read = [tokens[stage, documents].mean() for stage in stages]
        return cls(swings, levels, np.array(read), np.average(lost, axis=1, weights=weights))

    def level(self, loss: float, budget: float | None = None) -> float:
        """The surest that keeps within a mean `budget`; or without one, the hastiest that loses no more than `loss`."""
        place = np.flatnonzero(self.tokens <= budget)[-1] if budget else np.argmax(self.losses <= loss)
        return float(self.levels[place])

    def stages(self, logits: NDArray[np.float64], level: float) -> NDArray[np.intp]:
        """Where each document's reading ends, given every stage's logits."""
        return _first(_lead(logits[:-1]) / self.swings[:, None] >= level)

    def settled(self, stage: int, logits: NDArray[np.float64], level: float) -> NDArray[np.bool_]:
        return _lead(logits) / self.swings[stage] >= level


def _lead(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.diff(np.sort(logits)[..., -2:])[..., 0]


def _first(settled: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.vstack([settled, np.ones(settled.shape[1], bool)]).argmax(axis=0)
