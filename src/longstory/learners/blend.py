"""One probability from several heads' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from longstory.learners.examples import Examples, Rows

PULL_ON_WEIGHTS, PULL_TO_USUAL, PULL_ON_BIAS = 0.05, 2.0, 1.0  # against the summed loss; they matter on few documents


@dataclass(frozen=True)
class Blend:
    """A weight for each head, never negative, and a bias for each class. A head that adds nothing gets none."""

    weights: NDArray[np.float64]
    bias: NDArray[np.float64]
    loss: float

    @classmethod
    def fit(cls, scores: Sequence[NDArray[Any]], examples: Examples, held: Rows, usual: float = 0) -> Self:
        """The scores are those of the `held` documents, from heads that did not train on them.

        Log-probabilities have a `usual` weight, to which they are held more firmly.
        """
        stacked, heads, weights = np.array(scores, float), len(scores), examples.weights[held, None]
        truth = np.eye(examples.classes)[examples.labels[held]] * weights
        pulls = np.repeat([PULL_TO_USUAL if usual else PULL_ON_WEIGHTS, PULL_ON_BIAS], [heads, examples.classes])
        toward = np.repeat([usual, 0], [heads, examples.classes])

        def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            logs = log_softmax(np.tensordot(flat[:heads], stacked, 1) + flat[heads:], axis=1)
            error = np.exp(logs) * weights - truth
            gradient = np.concatenate([np.tensordot(stacked, error), error.sum(axis=0)])
            return pulls @ (flat - toward) ** 2 - (truth * logs).sum(), gradient + 2 * pulls * (flat - toward)

        bounds = [(0, None)] * heads + [(None, None)] * examples.classes
        best = minimize(loss_and_gradient, np.repeat([1.0, 0], [heads, examples.classes]), jac=True, bounds=bounds)
        # Where no head shows any skill, a trace of each still tells one document from another.
        return cls(best.x[:heads] + 1e-3 * (not best.x[:heads].any()), best.x[heads:], float(best.fun))

    def logits(self, scores: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
        return np.tensordot(self.weights, np.array(scores, float), 1) + self.bias


def logs_of(probabilities: NDArray[Any]) -> NDArray[np.float64]:
    return np.log(probabilities.astype(float).clip(min=1e-6))
