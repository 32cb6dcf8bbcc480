"""Ridge regression on 0 and 1 for each class. One eigendecomposition gives every penalty's exact held-out scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from longstory.learners.examples import Examples, Rows
from longstory.learners.linear import Linear

type Scores = NDArray[np.floating]
"""A row for each document, and a column for each class."""

PENALTIES = np.logspace(-1.5, 2, 8)  # for rows of about unit length
DOCUMENTS_AT_ONCE = 20_000


def ridge_on_vectors(vectors: NDArray[np.float32], examples: Examples, held: Rows) -> tuple[Linear, Scores]:
    """The head, and what it would give each of the `held` documents had their group been left out.

    Time grows linearly with the documents. The standardising ends up in the head, which takes vectors as they are.
    """
    root, targets, prior = _weighted_targets(examples)
    mean = (examples.weights / examples.weights.sum()).astype(np.float32) @ vectors
    scale = (vectors.std(axis=0) + 1e-6) * np.float32(np.sqrt(vectors.shape[1]))
    covariance, moments = np.zeros((len(mean), len(mean))), np.zeros((len(mean), examples.classes))
    for start in range(0, len(vectors), DOCUMENTS_AT_ONCE):
        some = slice(start, start + DOCUMENTS_AT_ONCE)
        rows = (vectors[some] - mean) / scale * root[some]
        covariance += rows.T @ rows
        moments += rows.T @ targets[some]
    variances, directions = np.linalg.eigh(covariance)
    variances, moments = variances.clip(min=0), directions.T @ moments
    basis = ((vectors[held] - mean) / scale * root[held]) @ directions.astype(np.float32)
    penalty, scores = _tune(basis, lambda penalty: 1 / (variances + penalty), moments, examples, held)
    weights = directions @ (moments / (variances + penalty)[:, None]) / scale[:, None]
    return Linear(weights, prior - mean @ weights), scores


def ridge_on_words(X: sparse.csr_array, examples: Examples) -> tuple[Linear, Scores]:
    """The same for sparse rows, through the documents' products with each other: for a few thousand at most."""
    root, targets, prior = _weighted_targets(examples)
    shares, products = (examples.weights / examples.weights.sum()).astype(np.float32), _products(X)
    middle = products @ shares
    centred = (products - middle - middle[:, None] + middle @ shares) * root * root.T
    variances, basis = linalg.eigh(centred, driver="evd")  # NumPy's would work in double precision, at half the speed
    variances, moments = variances.clip(min=0), basis.T @ targets
    penalty, scores = _tune(
        basis, lambda penalty: variances / (variances + penalty), moments, examples, np.arange(len(root))
    )
    weights = X.T @ (root * (basis @ (moments / (variances + penalty)[:, None]))).astype(np.float32)
    return Linear(weights, prior - shares @ (X @ weights)), scores


def _weighted_targets(examples: Examples) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float64]]:
    """The root of each document's weight; its row of targets, centred and times that root; and the centre."""
    root = np.sqrt(examples.weights, dtype=np.float32)[:, None]
    return root, (examples.targets.toarray() - examples.prior.astype(np.float32)) * root, examples.prior


def _tune(
    basis: NDArray[np.float32], gains: Callable[[float], Any], moments: Any, examples: Examples, held: Rows
) -> tuple[float, Scores]:
    """The penalty with the least held-out squared error, and its scores.

    The hat matrix is H = B B'. Left out, a group's residuals grow by the inverse of its block of I - H.
    """
    root, targets, prior = _weighted_targets(examples)
    targets = targets[held]
    intercept, squares = root[held] / np.linalg.norm(root), np.square(basis)
    order = examples.groups[held].argsort(kind="stable")
    groups = [
        rows for rows in np.split(order, np.flatnonzero(np.diff(examples.groups[held][order])) + 1) if len(rows) > 1
    ]

    def errors(penalty: float) -> Scores:
        gain = gains(penalty).astype(np.float32)
        residuals = targets - basis @ (gain[:, None] * moments).astype(np.float32)
        found = residuals / (1 - (squares @ gain)[:, None] - intercept**2).clip(min=1e-6)
        for rows in groups:
            B = np.hstack([basis[rows] * np.sqrt(gain), intercept[rows]], dtype=float)
            if len(rows) <= B.shape[1]:
                found[rows] = np.linalg.solve(np.eye(len(rows)) - B @ B.T, residuals[rows])
            else:  # Woodbury's identity, so that a large group takes linear time
                found[rows] = residuals[rows] + B @ np.linalg.solve(np.eye(B.shape[1]) - B.T @ B, B.T @ residuals[rows])
        return found

    penalty, least = min(((each, errors(each)) for each in PENALTIES), key=lambda tried: np.square(tried[1]).sum())
    return penalty, (targets - least) / root[held] + prior


def _products(X: sparse.csr_array) -> NDArray[np.float32]:
    """X X'. Columns that many documents hold are multiplied as dense ones, which is many times faster."""
    common = np.bincount(X.indices, minlength=X.shape[1]) > X.shape[0] / 30
    dense, rare = X[:, np.flatnonzero(common)].toarray(), X[:, np.flatnonzero(~common)]
    return dense @ dense.T + (rare @ rare.T).toarray()
