"""One probability from several heads' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from longstory.learners.examples import Examples, Rows

PULL_ON_WEIGHTS, PULL_ON_BIAS = 0.05, 1.0  # toward zero, against the summed loss; it matters on few documents


@dataclass(frozen=True)
class Blend:
    """A weight for each head, never negative, and a bias for each class. A head that adds nothing gets none."""

    weights: NDArray[np.float64]
    bias: NDArray[np.float64]
    loss: float

    @classmethod
    def fit(cls, scores: Sequence[NDArray[Any]], examples: Examples, held: Rows) -> Self:
        """The scores are those of the `held` documents, from heads that did not train on them."""
        stacked, heads, weights = np.array(scores, float), len(scores), examples.weights[held, None]
        truth = np.eye(examples.classes)[examples.labels[held]] * weights
        pulls = np.repeat([PULL_ON_WEIGHTS, PULL_ON_BIAS], [heads, examples.classes])

        def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            logs = log_softmax(np.tensordot(flat[:heads], stacked, 1) + flat[heads:], axis=1)
            error = np.exp(logs) * weights - truth
            gradient = np.concatenate([np.tensordot(stacked, error), error.sum(axis=0)])
            return pulls @ flat**2 - (truth * logs).sum(), gradient + 2 * pulls * flat

        bounds = [(0, None)] * heads + [(None, None)] * examples.classes
        best = minimize(loss_and_gradient, np.repeat([1.0, 0], [heads, examples.classes]), jac=True, bounds=bounds)
        # Where no head shows any skill, a trace of each still tells one document from another.
        return cls(best.x[:heads] + 1e-3 * (not best.x[:heads].any()), best.x[heads:], float(best.fun))

    def logits(self, scores: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
        return np.tensordot(self.weights, np.array(scores, float), 1) + self.bias
