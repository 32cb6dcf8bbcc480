"""When to stop reading: once the answer leads by more than the rest of the document is likely to change."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from longstory.learners.examples import probabilities_of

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
    several: bool = False
    """Then an answer leads by as much as its least certain label does, and a loss counts each label."""

    @classmethod
    def fit(cls, logits: NDArray[np.float64], tokens: Any, weights: NDArray[np.float64], several: bool = False) -> Self:
        """From held-out documents' logits [stage, document, class], and the tokens read by then [stage, document].

        The loss is the one that the last stage's probabilities expect, which is far less noisy than a count of errors.
        """
        documents, final, rest = (
            np.arange(logits.shape[1]),
            probabilities_of(logits[-1], several),
            logits[-1] - logits[:-1],
        )
        if several:
            moved = np.take_along_axis(rest, abs(logits[:-1]).argmin(axis=2)[..., None], axis=2)[..., 0]
            right = np.where(logits > 0, final, 1 - final).sum(axis=2)
        else:
            moved = np.diff(np.take_along_axis(rest, logits.argsort(axis=2)[:-1, :, -2:], axis=2))[..., 0]
            right = final[documents, logits.argmax(axis=2)]
        swings = np.sqrt(np.square(moved).mean(axis=1)) + 1e-9
        sureness = _lead(logits[:-1], several) / swings[:, None]
        levels = np.concatenate([[0], np.quantile(sureness[0], np.arange(1, LEVELS) / LEVELS), [np.inf]])
        stages = np.array([_first(sureness >= level) for level in levels])
        losses = np.average(right[-1] - right[stages, documents], axis=1, weights=weights)
        return cls(swings, levels, tokens[stages, documents].mean(axis=1), losses, several)

    def level(self, loss: float, budget: float | None = None) -> float:
        """The surest that keeps within a mean `budget`; or without one, the hastiest that loses no more than `loss`."""
        place = np.flatnonzero(self.tokens <= budget)[-1] if budget else np.argmax(self.losses <= loss)
        return float(self.levels[place])

    def stages(self, logits: NDArray[np.float64], level: float) -> NDArray[np.intp]:
        """Where each document's reading ends, given every stage's logits."""
        return _first(_lead(logits[:-1], self.several) / self.swings[:, None] >= level)

    def settled(self, stage: int, logits: NDArray[np.float64], level: float) -> NDArray[np.bool_]:
        return _lead(logits, self.several) / self.swings[stage] >= level


def _lead(logits: NDArray[np.float64], several: bool) -> NDArray[np.float64]:
    return abs(logits).min(axis=-1) if several else np.diff(np.sort(logits)[..., -2:])[..., 0]


def _first(settled: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.vstack([settled, np.ones(settled.shape[1], bool)]).argmax(axis=0)
