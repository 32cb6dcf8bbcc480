"""From a classifier's own probabilities to ones that can be believed, and from those to an answer."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from longstory.learners.blend import Blend, logs_of
from longstory.learners.examples import Examples, Probabilities, Rows
from longstory.stats.metrics import from_tallies

LEANINGS = np.linspace(0, 1, 11)  # toward rare classes: 0 is the likeliest class, and 1 treats all as equally common
WORTH_LEANING = 0.005  # in the metric


@dataclass(frozen=True)
class Decision:
    """The defaults leave the probabilities as they are, and answer with the likeliest class."""

    calibration: Blend | None = None
    favour: NDArray[np.float64] | float = 1.0
    """What each class's probability is multiplied by before the greatest is taken."""

    @classmethod
    def fit(cls, probabilities: Probabilities, examples: Examples, held: Rows, metric: str) -> Self:
        """From the probabilities of `held` documents, which the classifier gave without training on them."""
        unweighting = -np.log(examples.class_weights)
        fitted = Blend.fit([logs_of(probabilities) + unweighting], replace(examples, balanced=False), held, usual=1)
        decision = cls(replace(fitted, bias=fitted.bias + fitted.weights * unweighting))
        believed, shares = decision.calibrate(probabilities), np.bincount(examples.labels) / len(examples.labels)

        def score(leaning: float) -> float:
            """As the probabilities expect it, which is far steadier than a count where a class has few documents."""
            said = (believed * shares**-leaning).argmax(axis=1)
            counts = [
                np.bincount(said, each, examples.classes) for each in (None, believed[np.arange(len(said)), said])
            ]
            value = from_tallies(metric.replace("roc_auc", "mcc"), np.array([believed.sum(axis=0), *counts]))
            return float(value) - WORTH_LEANING * (leaning > 0)

        return replace(decision, favour=shares ** -max(LEANINGS, key=score))

    def calibrate(self, probabilities: Probabilities) -> Probabilities:
        return softmax(self.calibration.logits([logs_of(probabilities)]), axis=1) if self.calibration else probabilities

    def answer(self, calibrated: Probabilities) -> Rows:
        return (calibrated * self.favour).argmax(axis=1)
