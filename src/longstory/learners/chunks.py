"""One vector for a document from those of its chunks (Sun et al. 2019)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from longstory.learners.examples import Examples, Rows, log_loss

Vectors = NDArray[np.float32]

PENALTY = 0.3  # on the squared weights and query, against the summed loss


@dataclass(frozen=True)
class Chunks:
    """All documents' chunk vectors, one after another, and how many each has."""

    vectors: Vectors
    counts: NDArray[np.intp]

    @property
    def starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.counts) - self.counts

    def __getitem__(self, rows: Rows) -> Self:
        counts = self.counts[rows]
        shifts = self.starts[rows] - (np.cumsum(counts) - counts)
        return type(self)(self.vectors[np.repeat(shifts, counts) + np.arange(counts.sum())], counts)

    def max(self) -> Vectors:
        return np.maximum.reduceat(self.vectors, self.starts)

    def attention(self, query: NDArray[np.floating]) -> NDArray[np.floating]:
        """Each chunk's share of its document: even, for a query of zeros."""
        scores = self.vectors @ query
        weights = np.exp(scores - np.repeat(np.maximum.reduceat(scores, self.starts), self.counts))
        return weights / np.repeat(np.add.reduceat(weights, self.starts), self.counts)

    def attend(self, query: NDArray[np.floating]) -> Vectors:
        return np.add.reduceat(self.vectors * self.attention(query)[:, None], self.starts).astype(np.float32)


def learn_query(chunks: Chunks, examples: Examples) -> Vectors:
    """The attention query that, trained with a linear classifier on the pooled vectors, fits the labels."""
    scale = chunks.vectors.std(axis=0) + 1e-6
    standard = Chunks((chunks.vectors - chunks.vectors.mean(axis=0)) / scale, chunks.counts)
    width, classes, starts = len(scale), examples.classes, chunks.starts
    unit, truth = width**-0.5, examples.targets.toarray()

    def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        query, weights, bias = np.split(flat.astype(np.float32), [width, width * (classes + 1)])
        attention = standard.attention(query * unit)[:, None]
        votes = standard.vectors @ weights.reshape(width, classes) * unit
        logits = np.add.reduceat(attention * votes, starts)
        loss, error = log_loss(logits + bias, truth, examples.weights, examples.several)
        pull = np.repeat(error, chunks.counts, axis=0) * attention
        by_score = (pull * (votes - np.repeat(logits, chunks.counts, axis=0))).sum(axis=1)
        gradient = np.concatenate([by_score @ standard.vectors, (standard.vectors.T @ pull).ravel()]) * unit
        penalised = flat[:-classes]
        loss += PENALTY * penalised @ penalised / 2
        return loss, np.concatenate([gradient + PENALTY * penalised, error.sum(axis=0)])

    start = np.zeros(width * (classes + 1) + classes)
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    return (best[:width] * unit / scale).astype(np.float32)
