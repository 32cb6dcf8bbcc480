"""A linear head, and fitting one by logistic regression with its penalty chosen on dev."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.svm import LinearSVC

from longstory.learners.examples import Examples, Probabilities, Rows, probabilities_of

# For rows of about unit length.
INVERSE_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
WITHOUT_DEV = 10.0
MARGIN = 5.0  # about the log-odds at a support vector machine's margin
RIVALS = 1500  # documents without a label that are like those with it; and as many at random
MOST_FOR_LBFGS = 400_000  # weights; it works on twenty copies of them, which then takes longer than the data does


@dataclass(frozen=True)
class Linear:
    """One column of weights a class."""

    weights: NDArray[np.floating]
    bias: NDArray[np.floating]
    several: bool = False

    @classmethod
    def fit(cls, X: Any, examples: Examples) -> Self:
        return cls.fit_with_dev(X, examples)[0]

    @classmethod
    def fit_with_dev(cls, X: Any, examples: Examples) -> tuple[Self, NDArray[np.floating]]:
        """Loosen the penalty while the dev loss falls; then fit on training and dev together.

        Also gives the dev documents' logits, from before it trained on them.
        """
        if examples.several:
            return cls._each_against_the_rest(X, examples)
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
    def _each_against_the_rest(cls, X: Any, examples: Examples) -> tuple[Self, NDArray[np.floating]]:
        """A support vector machine for each label, whose margins mean more for rare ones than logistic regression's.

        Of many documents it takes those with the label and the likest of the rest, so time follows the labels given.
        """
        X, holders, dev = X.astype(float), examples.targets.tocsc(), np.flatnonzero(examples.dev)
        weights, logits = (
            np.zeros((X.shape[1] + 1, examples.classes), np.float32),
            np.zeros((len(dev), examples.classes)),
        )

        def fitted(rows: Rows, truth: NDArray[np.bool_]) -> NDArray[np.float64]:
            if truth[rows].all() or not truth[rows].any():
                return np.append(np.zeros(X.shape[1]), MARGIN * (2.0 * truth[rows].any() - 1))
            model = LinearSVC(tol=0.01, random_state=0).fit(X[rows], truth[rows])
            return MARGIN * np.append(model.coef_, model.intercept_)

        luck, held = np.random.default_rng(0).random(len(examples)), X[dev]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for label, own in enumerate(np.split(holders.indices, holders.indptr[1:-1])):
                truth, rows = np.isin(np.arange(len(examples)), own), np.arange(len(examples))
                if len(rows) > 3 * (most := RIVALS + 10 * len(own)):
                    likeness = X @ np.ravel(X[own[~examples.dev[own]]].sum(axis=0))
                    like = likeness > np.quantile(likeness[~examples.dev], 1 - most / len(rows))
                    rows = rows[truth | like | (luck < most / len(rows))]
                if len(dev):
                    without = fitted(rows[~examples.dev[rows]], truth)
                    logits[:, label] = held @ without[:-1] + without[-1]
                weights[:, label] = fitted(rows, truth)
        return cls(weights[:-1], weights[-1], several=True), logits

    @classmethod
    def fit_standardised(cls, vectors: NDArray[np.float32], examples: Examples) -> Self:
        """The scaling ends up in the weights, so the model takes vectors as they are."""
        mean = vectors.mean(axis=0)
        scale = (vectors.std(axis=0) + 1e-6) * np.float32(np.sqrt(vectors.shape[1]))
        fitted = cls.fit((vectors - mean) / scale, examples)
        weights = fitted.weights.astype(np.float64) / scale[:, None]
        return cls(weights, fitted.bias - mean @ weights, fitted.several)

    def scores(self, X: Any) -> NDArray[np.floating]:
        return X @ self.weights + self.bias

    def predict_proba(self, X: Any) -> Probabilities:
        return probabilities_of(self.scores(X), self.several)
