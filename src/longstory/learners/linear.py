"""A linear head, and fitting one by logistic regression with its penalty chosen on dev."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression

from longstory.learners.examples import Examples, Probabilities

# For rows of about unit length.
INVERSE_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
WITHOUT_DEV = 10.0
MOST_FOR_LBFGS = 400_000  # weights; it works on twenty copies of them, which then takes longer than the data does


@dataclass(frozen=True)
class Linear:
    """One column of weights a class."""

    weights: NDArray[np.floating]
    bias: NDArray[np.floating]

    @classmethod
    def fit(cls, X: Any, examples: Examples) -> Self:
        return cls.fit_with_dev(X, examples)[0]

    @classmethod
    def fit_with_dev(cls, X: Any, examples: Examples) -> tuple[Self, NDArray[np.floating]]:
        """Loosen the penalty while the dev loss falls; then fit on training and dev together.

        Also gives the dev documents' log-probabilities, from before it trained on them.
        """
        labels, dev, weights = examples.labels, examples.dev, examples.weights
        logs = np.zeros((dev.sum(), examples.classes))
        if examples.classes == 1:
            return cls(np.zeros((X.shape[1], 1)), np.zeros(1)), logs
        solver = "newton-cg" if X.shape[1] * examples.classes > MOST_FOR_LBFGS else "lbfgs"
        model = LogisticRegression(solver=solver, warm_start=True, max_iter=200)
        train, held = (X[~dev], X[dev]) if dev.any() else (X, None)
        best, lowest = WITHOUT_DEV, np.inf
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for c in INVERSE_PENALTIES if dev.any() else ():
                model.set_params(alpha=1 / c).fit(train, labels[~dev], weights[~dev])
                tried = np.log(model.predict_proba(held).clip(min=1e-12))
                if (loss := -weights[dev] @ tried[np.arange(dev.sum()), labels[dev]]) >= lowest:
                    break
                best, lowest, logs = c, loss, tried
            model.set_params(alpha=1 / best).fit(X, labels, weights)
        coefficients, bias = model.coef_, model.intercept_
        if len(coefficients) == 1:  # two classes: scikit-learn keeps the second's row alone
            coefficients, bias = np.vstack([-coefficients, coefficients]) / 2, np.hstack([-bias, bias]) / 2
        return cls(np.ascontiguousarray(coefficients.T), bias), logs

    @classmethod
    def fit_standardised(cls, vectors: NDArray[np.float32], examples: Examples) -> Self:
        """The scaling ends up in the weights, so the model takes vectors as they are."""
        mean = vectors.mean(axis=0)
        scale = (vectors.std(axis=0) + 1e-6) * np.float32(np.sqrt(vectors.shape[1]))
        fitted = cls.fit((vectors - mean) / scale, examples)
        weights = fitted.weights.astype(np.float64) / scale[:, None]
        return cls(weights, fitted.bias - mean @ weights)

    def scores(self, X: Any) -> NDArray[np.floating]:
        return X @ self.weights + self.bias

    def predict_proba(self, X: Any) -> Probabilities:
        return softmax(self.scores(X), axis=1)
