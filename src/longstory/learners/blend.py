"""One probability from several heads' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize

from longstory.learners.examples import Examples, Probabilities, Rows, log_loss, probabilities_of

PULL_ON_WEIGHTS, PULL_TO_USUAL, PULL_ON_BIAS = 0.05, 2.0, 1.0  # against the summed loss; they matter on few documents


@dataclass(frozen=True)
class Blend:
    """A weight for each head, never negative, and a bias for each class. A head that adds nothing gets none.

    With several labels, a class's scale and most of its bias follow from how rare it is, which all classes tell.
    """

    weights: NDArray[np.float64]
    bias: NDArray[np.float64]
    loss: float = 0
    scale: Any = 1.0
    several: bool = False

    @classmethod
    def fit(cls, scores: Sequence[NDArray[Any]], examples: Examples, held: Rows, usual: float = 0) -> Blend:
        """The scores are those of the `held` documents, from heads that did not train on them.

        Logits have a `usual` weight, to which they are held more firmly.
        """
        stacked, truth, several = np.array(scores, float), examples.targets[held].toarray(), examples.several
        sizes, weights = [len(scores), 3, examples.classes], examples.weights[held]
        commonness = (np.log(examples.sizes + 1) - np.log(examples.sizes + 1).mean()) * several
        pulls = np.repeat([PULL_TO_USUAL if usual else PULL_ON_WEIGHTS] * 2 + [PULL_ON_BIAS], sizes)
        toward = np.repeat([usual, 0, 0], sizes)

        def unpack(flat: NDArray[np.float64], loss: float = 0) -> Blend:
            own, (stretch, shift, lean), bias = np.split(flat, np.cumsum(sizes)[:-1])
            return cls(own, shift * several + lean * commonness + bias, loss, np.exp(stretch * commonness), several)

        def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            logits = (blend := unpack(flat)).logits(stacked)
            loss, error = log_loss(logits, truth, weights, several)
            by_bias, by_scale = error.sum(axis=0), (error * (logits - blend.bias)).sum(axis=0)
            shared = [by_scale @ commonness, by_bias.sum() * several, by_bias @ commonness]
            gradient = np.concatenate([np.tensordot(stacked, error * blend.scale), shared, by_bias])
            return loss + pulls @ (flat - toward) ** 2, gradient + 2 * pulls * (flat - toward)

        bounds = [(0, None)] * len(scores) + [(-1, 1)] + [(None, None)] * (2 + examples.classes)
        best = minimize(loss_and_gradient, np.repeat([usual or 1.0, 0, 0], sizes), jac=True, bounds=bounds, tol=1e-7)
        if not best.x[: len(scores)].any():  # no head shows skill, but a trace of each still tells documents apart
            best.x[: len(scores)] = 1e-3
        return unpack(best.x, float(best.fun))

    def logits(self, scores: Any) -> NDArray[np.float64]:
        return np.tensordot(self.weights, np.asarray(scores, float), 1) * self.scale + self.bias

    def predict_proba(self, scores: Any) -> Probabilities:
        return probabilities_of(self.logits(scores), self.several)
