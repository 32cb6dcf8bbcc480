"""Shorten, then classify: what a fold measures, an export refits, and `predict` runs."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from longstory.batching import batches
from longstory.learners.examples import Examples, Rows
from longstory.shorten.document import Document, Shortened, as_documents

if TYPE_CHECKING:  # so that neither half's results depend on the other's code
    from longstory.classify.classifier import Classifier
    from longstory.shorten.strategy import Strategy

VECTOR = 3000  # bytes, which even the shortest text becomes


@dataclass(frozen=True)
class Fold:
    """Row numbers of the corpus."""

    number: int
    train: Rows
    dev: Rows
    test: Rows
    groups: Rows
    """Every row's group."""

    @classmethod
    def of(cls, table: Any) -> Self:
        """From one fold's lines of a table of folds, in the order of the corpus."""
        train, dev, test = (np.flatnonzero(table["part"] == part) for part in ("train", "dev", "test"))
        return cls(int(table["fold"].iloc[0]), train, dev, test, table["group"].to_numpy())


class Pipeline:
    """Fitted once, on a fold's training and dev parts. A workflow fits each half in a job of its own."""

    strategy: Strategy
    classifier: Classifier
    classes_: NDArray[Any]
    """The training part's."""

    def __init__(self, **parts: Any) -> None:
        vars(self).update(parts)

    def fit(self, documents: Sequence[Document], labels: NDArray[Any], fold: Fold, seed: int) -> None:
        texts = [shortened.text for shortened in self.fit_strategy(documents, labels, fold)]
        self.fit_classifier(self.classifier.read(texts, [each.text for each in documents]).features, labels, fold, seed)

    def fit_strategy(self, documents: Sequence[Document], labels: NDArray[Any], fold: Fold) -> list[Shortened]:
        """Learns from the training part, and gives every document as the classifier is to see it."""
        seen = self.strategy.fit_shorten(
            [documents[row] for row in fold.train.tolist()], labels[fold.train], fold.groups[fold.train]
        )
        started, others = time.perf_counter(), np.setdiff1d(np.arange(len(documents)), fold.train)
        both = seen + self.strategy.shorten([documents[row] for row in others.tolist()])
        self.seconds_each = (time.perf_counter() - started) / len(others)
        return [both[place] for place in np.argsort([*fold.train, *others]).tolist()]

    def fit_classifier(
        self, features: Any, labels: NDArray[Any], fold: Fold, seed: int, work: Path | None = None
    ) -> None:
        seen = np.concatenate([fold.train, fold.dev])
        dev, balanced = np.arange(len(seen)) >= len(fold.train), self.classifier.settings.class_weight == "balanced"
        examples, self.classes_ = Examples.of(features[seen], labels[seen], dev, fold.groups[seen], balanced)
        self.classifier.fit(examples, seed, work)

    def predict_proba(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """A row for each text, and a column for each of `classes_`. A blank text's row is all NaN."""
        texts = [document.text for document in as_documents(texts)]
        rows = [row for row, text in enumerate(texts) if text and not text.isspace()]
        sources, probabilities = [texts[row] for row in rows], np.full((len(texts), len(self.classes_)), np.nan)
        for batch in batches(sources, overhead=VECTOR):
            read = self.classifier.read(self.strategy.transform(sources[batch]), sources[batch])
            probabilities[rows[batch]] = self.classifier.predict_proba(read.features)
        return probabilities

    def predict(self, texts: Iterable[str]) -> NDArray[np.object_]:
        """The labels, as they were written in the training data. A blank text gets None."""
        probabilities = self.predict_proba(texts)
        return np.where(np.isnan(probabilities[:, 0]), np.array(None), self.classes_[probabilities.argmax(axis=1)])
