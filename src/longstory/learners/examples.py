"""Labelled examples, and folds inside them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse
lazy from scipy.special import expit, logit, logsumexp, softmax

from longstory.errors import LongstoryError
from longstory.labels import are_several, classes_of, each, indicator, written

Rows = NDArray[np.intp]
Probabilities = NDArray[np.floating]

MOST_EXACT = 2500  # documents; up to so many, each gets a held-out score. Of more, a part is enough.


@dataclass(frozen=True)
class Examples:
    """What a classifier learns from. Each class occurs outside `dev`."""

    features: Any
    targets: sparse.csr_array
    """[document, class]: 1 where the document has the class."""
    dev: NDArray[np.bool_]
    groups: NDArray[np.intp]
    balanced: bool = False
    several: bool = False
    """Whether a document has any number of classes, and not just one."""

    @classmethod
    def of(
        cls, features: Any, labels: NDArray[Any], dev: NDArray[np.bool_], groups: Any, balanced: bool = False
    ) -> tuple[Self, NDArray[Any]]:
        """From any labels, with the classes that they stand for. A class that only dev has is left out."""
        several = are_several(labels := labels if labels.dtype != object else each(written, labels))
        targets = indicator(labels, classes := classes_of(labels[~dev]))
        whole = cls(features, targets, dev, groups, balanced and not several, several)
        return whole if several or targets.nnz == len(dev) else whole.part(np.flatnonzero(targets.sum(axis=1))), classes

    @classmethod
    def without_dev(cls, features: Any, labels: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        """For a model with nothing to choose, to which every class matters as much."""
        return cls.of(features, labels, np.zeros(len(labels), bool), np.arange(len(labels)), balanced=True)

    def part(self, rows: Rows) -> Self:
        own = {name: getattr(self, name)[rows] for name in ("features", "targets", "dev", "groups")}
        return replace(self, **own)

    def __len__(self) -> int:
        return len(self.dev)

    @property
    def classes(self) -> int:
        return self.targets.shape[1]

    @property
    def labels(self) -> NDArray[Any]:
        """As libraries take them: a number for each document, or with several labels a row of 0 and 1."""
        return self.targets.astype(np.uint8).toarray() if self.several else self.targets.indices.astype(np.intp)

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.targets.indices, minlength=self.classes)

    @property
    def class_weights(self) -> NDArray[np.float64]:
        return self.sizes.mean() / self.sizes if self.balanced else np.ones(self.classes)

    @property
    def weights(self) -> NDArray[np.float64]:
        return self.targets @ self.class_weights if self.balanced else np.ones(len(self))

    @property
    def prior(self) -> NDArray[np.float64]:
        return self.weights @ self.targets / self.weights.sum()


def probabilities_of(logits: NDArray[Any], several: bool) -> Probabilities:
    return expit(logits) if several else softmax(logits, axis=-1)


def logits_of(probabilities: Probabilities, several: bool) -> NDArray[np.float64]:
    probabilities = probabilities.astype(float).clip(1e-6, 1 - 1e-6)
    return logit(probabilities) if several else np.log(probabilities)


def log_loss(logits: NDArray[Any], truth: Any, weights: Any, several: bool) -> tuple[float, NDArray[np.float64]]:
    """The weighted sum over documents, and its gradient by the logits."""
    totals = np.logaddexp(0, logits).sum(axis=1) if several else logsumexp(logits, axis=1)
    error = (probabilities_of(logits, several) - truth) * weights[:, None]
    return weights @ (totals - (truth * logits).sum(axis=1)), error


def inner_folds(groups: Iterable[Any], folds: int = 5) -> Iterator[tuple[Rows, Rows]]:
    """Training and held-out rows. A group stays together, and no label has a say."""
    numbers: dict[Any, int] = {}
    group = np.array([numbers.setdefault(value, len(numbers)) for value in groups])
    if len(numbers) < 2:
        raise LongstoryError("Learning from labels takes at least two different documents.")
    fold = np.random.default_rng(0).permutation(len(numbers))[group] % folds
    for number in np.unique(fold):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)
