"""Shorten, then classify: what a fold measures, an export refits, and `predict` runs."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from longstory.batching import batches
from longstory.explanation import Passage, by_removal, by_sway, contrast_of
from longstory.learners.decision import Decision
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
    decision_ = Decision()

    def __init__(self, **parts: Any) -> None:
        vars(self).update(parts)

    def learn(self, documents: Sequence[Document], labels: NDArray[Any], fold: Fold, seed: int) -> None:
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
        if self.classifier.settings.calibrate:
            held, probabilities = self.classifier.fit_with_held_out(examples, seed, work)
            self.decision_ = Decision.fit(probabilities, examples, held, self.classifier.context.metric)
        else:
            self.classifier.fit(examples, seed, work)

    def predict_proba(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """A row for each text, and a column for each of `classes_`. A blank text's row is all NaN."""
        return self.read(texts)[0]

    def predict(self, texts: Iterable[str]) -> NDArray[np.object_]:
        """The labels, as they were written in the training data. A blank text gets None."""
        return self.answers(self.predict_proba(texts))

    def answers(self, probabilities: NDArray[np.floating]) -> NDArray[np.object_]:
        """What `predict` makes of what `predict_proba` gave."""
        labels = self.classes_[self.decision_.answer(probabilities)]
        return np.where(np.isnan(probabilities[:, 0]), np.array(None), labels)

    def read(self, texts: Iterable[str], *, counting: bool = False) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The probabilities; and if `counting`, the tokens that a language model read of each text."""
        texts = [document.text for document in as_documents(texts)]
        rows = [row for row, text in enumerate(texts) if text and not text.isspace()]
        sources, probabilities = [texts[row] for row in rows], np.full((len(texts), len(self.classes_)), np.nan)
        tokens, classifier = np.zeros(len(texts), np.intp), self.classifier
        for batch in batches(sources, overhead=VECTOR):
            read = classifier.read(self.strategy.transform(sources[batch]), sources[batch])
            probabilities[rows[batch]] = self.decision_.calibrate(classifier.predict_proba(read.features))
            if counting and hasattr(classifier.settings, "model"):
                tokens[rows[batch]] = classifier.spent(read, np.arange(len(read.tokens)))[0]
        return probabilities, tokens

    def explain(self, text: str) -> list[Passage]:
        """The passages that speak most for the answer, the weightiest first. A blank text has none."""
        if not as_documents([text])[0].text.strip():
            return []
        (kept,) = self.strategy.shorten([text])
        features = self.classifier.read([kept.text], [text]).features
        probabilities = self.decision_.calibrate(self.classifier.predict_proba(features))
        (answer,), own = self.decision_.answer(probabilities), self.own_account(features, text, kept, probabilities)
        return by_removal(text, lambda texts: self.predict_proba(texts)[:, answer]) if own is None else own

    def own_account(self, features: Any, source: str, kept: Shortened, probabilities: Any) -> list[Passage] | None:
        """The explanation of one document, where it can be read off the classifier."""
        contrast = contrast_of(probabilities[0], self.decision_.answer(probabilities)[0])
        scale = self.decision_.calibration.weights[0] if self.decision_.calibration else 1
        return by_sway(source, kept, self.classifier.sway(features, kept.text, source, contrast * scale))
