"""From a classifier's own probabilities to ones that can be believed, and from those to an answer."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from longstory.learners.blend import Blend
from longstory.learners.examples import Examples, Probabilities, Rows, logits_of
from longstory.stats.metrics import from_tallies

LEANINGS = np.linspace(0, 1, 11)
WORTH = 0.005  # in the metric: what a rule must gain, or may lose, to be preferred
AS_MANY_AS = 3  # documents of a label, at which its own threshold counts as much as the common one


@dataclass(frozen=True)
class Decision:
    """The defaults leave the probabilities as they are, and answer with the likeliest class.

    A rule is judged by the score that the held-out probabilities expect, which is far steadier than a count where a
    class has few documents.
    """

    several: bool = False
    calibration: Blend | None = None
    favour: Any = 1.0
    """What each class's probability is multiplied by before the greatest is taken."""
    thresholds: Any = 0.5
    """With several labels, the probability past which each is given."""
    may_be_empty: bool = True
    """With several labels: false if every training document had one, and then the likeliest is always given."""

    @classmethod
    def fit(cls, probabilities: Probabilities, examples: Examples, held: Rows, metric: str) -> Self:
        """From the probabilities of `held` documents, which the classifier gave without training on them."""
        unweighting, several = -np.log(examples.class_weights), examples.several
        logits = logits_of(probabilities, several) + unweighting
        fitted = Blend.fit([logits], replace(examples, balanced=False), held, usual=1)
        decision = cls(several, replace(fitted, bias=fitted.bias + fitted.weights * unweighting))
        decision = replace(decision, may_be_empty=not np.diff(examples.targets.indptr).all())
        believed = decision.calibrate(probabilities)

        def expected(rule: Decision) -> float:
            said = rule.answer(believed)
            tallies = np.array([believed.sum(axis=0), said.sum(axis=0), (believed * said).sum(axis=0)])
            return float(from_tallies(metric.replace("roc_auc", "mcc"), tallies))

        if not several:  # leaning by 0 takes the likeliest class, and by 1 treats all as equally common
            rules = [replace(decision, favour=(examples.sizes / len(examples)) ** -leaning) for leaning in LEANINGS]
            return max(rules, key=lambda rule: expected(rule) - WORTH * (rule is not rules[0]))
        if metric in ("accuracy", "exact_match"):
            return decision
        common, own = _best_threshold(believed.reshape(-1, 1)), _best_threshold(believed)
        own += (own.mean() - own) * AS_MANY_AS / (believed.sum(axis=0) + AS_MANY_AS)
        rules = [replace(decision, thresholds=own + (common - own) * pull) for pull in LEANINGS[::2]]
        scores = np.array([*map(expected, rules)])
        return rules[np.argmax(scores >= scores.max() - WORTH)]  # rare labels get what costs the metric next to nothing

    def calibrate(self, probabilities: Probabilities) -> Probabilities:
        blend = self.calibration
        return blend.predict_proba([logits_of(probabilities, self.several)]) if blend else probabilities

    def answer(self, calibrated: Probabilities) -> NDArray[np.bool_]:
        """[document, class]"""
        best = (calibrated * self.favour).argmax(axis=1)[:, None] == np.arange(calibrated.shape[1])
        if not self.several:
            return best
        said = calibrated > self.thresholds
        return said if self.may_be_empty else said | (best & ~said.any(axis=1, keepdims=True))


def _best_threshold(believed: Probabilities) -> NDArray[np.float64]:
    """For each column, half the best F1 that it expects, which is the threshold that gives it (Lipton et al. 2014)."""
    hits = -np.sort(-believed, axis=0).cumsum(axis=0)
    return (hits / (hits[-1] + np.arange(1, len(hits) + 1)[:, None])).max(axis=0).clip(min=0.05)
