"""XGBoost as XGBClassifier trains it by default."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy import xgboost
lazy from xgboost import Booster

from longstory.learners.examples import Examples, Probabilities


def boost(features: Any, labels: NDArray[np.intp], weights: Any = None) -> Booster:
    """Labels run from 0, and all are present; or they are rows of 0 and 1."""
    classes = int(labels.max()) + 1
    task = {"objective": "multi:softprob", "num_class": classes} if classes > 2 else {"objective": "binary:logistic"}
    return xgboost.train(task, xgboost.QuantileDMatrix(features, labels, weight=weights), num_boost_round=100)


@dataclass(frozen=True)
class Trees:
    """It has nothing to choose, so dev is training data too."""

    model: NDArray[np.uint8]
    """In XGBoost's own format."""
    several: bool = False

    @classmethod
    def fit(cls, vectors: NDArray[np.float32], examples: Examples) -> Self:
        weights = examples.weights if examples.balanced else None
        return cls(np.frombuffer(boost(vectors, examples.labels, weights).save_raw("ubj"), np.uint8), examples.several)

    @cached_property
    def booster(self) -> Booster:
        return Booster(model_file=bytearray(self.model.tobytes()))

    def predict_proba(self, vectors: NDArray[np.float32]) -> Probabilities:
        p = self.booster.inplace_predict(vectors)
        return p.reshape(len(vectors), -1) if self.several or p.ndim == 2 else np.column_stack([1 - p, p])
