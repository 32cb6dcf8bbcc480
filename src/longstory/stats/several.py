"""Scores where a document has any number of labels. Both sides are sparse indicator matrices."""

import numpy as np
from scipy import sparse

from longstory.stats.metrics import from_tallies


def score(metric: str, truth: sparse.csr_array, said: sparse.csr_array) -> float:
    return jackknife(metric, truth, said)[0]


def jackknife(metric: str, truth: sparse.csr_array, said: sparse.csr_array) -> tuple[float, np.ndarray]:
    """The metric, and its fall without each document, in a time that follows the labels given."""
    hits, either = (truth * said).astype(float), (truth + said).astype(float)
    if metric == "macro_f1":
        tallies = np.array([each.sum(axis=0) for each in (truth, said, hits)], float)
        both, right = tallies[0] + tallies[1], tallies[2]
        value, cells = float(from_tallies(metric, tallies)), either.tocoo()
        left = both[cells.col] - cells.data
        without = np.where(left, 2 * (right[cells.col] - (cells.data == 2)) / left.clip(min=1), value)
        falls = 2 * right[cells.col] / both[cells.col] - without
        return value, np.bincount(cells.row, falls, truth.shape[0]) / max(np.count_nonzero(both), 1)
    above, below = 2 * hits.sum(axis=1), either.sum(axis=1)
    if metric != "micro_f1":
        above, below = 1.0 * (above == below), np.ones(len(below))
    value = above.sum() / max(below.sum(), 1)
    return float(value), value - (above.sum() - above) / (below.sum() - below).clip(min=1)


def one_error(metric: str, truth: sparse.csr_array) -> float:
    """How far one missed label moves a perfect score."""
    if metric == "macro_f1":
        sizes = (sizes := truth.sum(axis=0))[sizes > 0]
        return float(np.sqrt(np.average((2 * sizes - 1) ** -2.0, weights=sizes)) / len(sizes)) if len(sizes) else 1
    return 1 / max(2 * truth.nnz - 1, 1) if metric == "micro_f1" else 1 / truth.shape[0]
