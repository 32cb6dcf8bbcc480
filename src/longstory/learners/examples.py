"""Labelled examples, and folds inside them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from longstory.errors import LongstoryError

Rows = NDArray[np.intp]
Probabilities = NDArray[np.floating]

MOST_EXACT = 2500  # documents; up to so many, each gets a held-out score. Of more, a part is enough.


@dataclass(frozen=True)
class Examples:
    """What a classifier learns from. Labels run from 0, and each occurs outside `dev`."""

    features: Any
    labels: NDArray[np.intp]
    dev: NDArray[np.bool_]
    groups: NDArray[np.intp]
    balanced: bool = False

    @classmethod
    def of(
        cls, features: Any, labels: NDArray[Any], dev: NDArray[np.bool_], groups: Any, balanced: bool = False
    ) -> tuple[Self, NDArray[Any]]:
        """From any labels, with the classes that they stand for. A class that only dev has is left out."""
        classes = np.unique(labels[~dev])
        known = np.flatnonzero(np.isin(labels, classes))
        features = features if len(known) == len(labels) else features[known]
        return cls(features, np.searchsorted(classes, labels[known]), dev[known], groups[known], balanced), classes

    @classmethod
    def without_dev(cls, features: Any, labels: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        """For a model with nothing to choose, to which every class matters as much."""
        return cls.of(features, labels, np.zeros(len(labels), bool), np.arange(len(labels)), balanced=True)

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def class_weights(self) -> NDArray[np.float64]:
        counts = np.bincount(self.labels)
        return counts.mean() / counts if self.balanced else np.ones(len(counts))

    @property
    def weights(self) -> NDArray[np.float64]:
        return self.class_weights[self.labels]


def inner_folds(groups: Iterable[Any], folds: int = 5) -> Iterator[tuple[Rows, Rows]]:
    """Training and held-out rows. A group stays together, and no label has a say."""
    numbers: dict[Any, int] = {}
    group = np.array([numbers.setdefault(value, len(numbers)) for value in groups])
    if len(numbers) < 2:
        raise LongstoryError("Learning from labels takes at least two different documents.")
    fold = np.random.default_rng(0).permutation(len(numbers))[group] % folds
    for number in np.unique(fold):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)
