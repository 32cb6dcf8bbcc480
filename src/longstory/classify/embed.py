"""A frozen model's vectors with a head on top."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from longstory.classify.classifier import Classifier, Read
from longstory.classify.vectors import Vectorizer
from longstory.learners.chunks import Chunks, Vectors, learn_query
from longstory.learners.examples import Examples, Probabilities
from longstory.learners.linear import Linear
from longstory.learners.trees import Trees


class EmbedClassifier(Classifier):
    @cached_property
    def vectorizer(self) -> Vectorizer:
        context = self.context
        return Vectorizer(
            context.card, context.recipe, context.precision, context.stores, self.settings.chunks is not None
        )

    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        table = self.vectorizer.table(texts)
        self.device = ", ".join(sorted(table["device"].unique().to_pylist()))
        counts = table["chunks"].to_numpy()
        vectors = table["vectors"].combine_chunks().flatten().to_numpy().reshape(counts.sum(), -1)
        return Read(Chunks(vectors, counts), *(table[name].to_numpy() for name in ("tokens", "cut", "seconds")))

    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        chunks = examples.features
        self.query_ = np.zeros(chunks.vectors.shape[1], np.float32)
        if self.settings.chunks == "attention":
            self.query_ = learn_query(chunks, examples)
        train = Trees.fit if self.settings.head == "xgboost" else Linear.fit_standardised
        self.head_ = train(self._pool(chunks), examples)

    def predict_proba(self, features: Chunks) -> Probabilities:
        return self.head_.predict_proba(self._pool(features))

    def save(self, folder: Path, classes: list[str]) -> None:
        super().save(folder, classes)
        self.vectorizer.save(folder / "model")

    def _pool(self, chunks: Chunks) -> Vectors:
        if self.settings.chunks is None:
            return chunks.vectors
        return chunks.max() if self.settings.chunks == "max" else chunks.attend(self.query_)
