"""A transformer's reading of the shortened text, with a linear model's of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from longstory.classify.classifier import Classifier, Read
from longstory.classify.tfidf import TfidfClassifier
from longstory.learners.blend import Blend, logs_of
from longstory.learners.examples import Examples, Probabilities, Rows


@dataclass(frozen=True)
class Both:
    parts: list[Any]

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)([part[rows] for part in self.parts])


class CombinedClassifier(Classifier):
    """Adds the two parts' log-probabilities, with weights fitted on documents that neither trained on."""

    bias_: Any = 0.0  # an export of format 1 has none

    def __init__(self, transformer: Classifier) -> None:
        super().__init__(transformer.settings, transformer.context)
        self.parts = [transformer, TfidfClassifier(self.settings, self.context)]
        self._words: tuple[Sequence[str], Read] | None = None

    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        own = self.parts[0].read(texts, sources)
        if self._words is None or self._words[0] is not sources:  # every fold has the same sources
            self._words = sources, self.parts[1].read(sources, sources)
        words = self._words[1]
        return replace(own, features=Both([own.features, words.features]), seconds=own.seconds + words.seconds)

    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        self.fit_with_held_out(examples, seed, workdir)

    def fit_with_held_out(
        self, examples: Examples, seed: int, workdir: Path | None = None
    ) -> tuple[Rows, Probabilities]:
        (held, own), (others, words) = (
            part.fit_with_held_out(replace(examples, features=features), seed, workdir)
            for part, features in zip(self.parts, examples.features.parts, strict=True)
        )
        rows, ours, theirs = np.intersect1d(held, others, return_indices=True)
        logs = [logs_of(own[ours]), logs_of(words[theirs])]
        blend = Blend.fit(logs, examples, rows, usual=0.5)
        self.mix_, self.bias_ = blend.weights, blend.bias
        self.device = self.parts[0].device
        self.chosen = self.parts[0].chosen | dict(
            zip(["transformer", "tfidf"], self.mix_.round(3).tolist(), strict=True)
        )
        return rows, softmax(blend.logits(logs), axis=1)

    def predict_proba(self, features: Both) -> Probabilities:
        both = [part.predict_proba(own) for part, own in zip(self.parts, features.parts, strict=True)]
        return softmax(Blend(self.mix_, self.bias_, 0).logits([*map(logs_of, both)]), axis=1)

    def save(self, folder: Path, classes: list[str]) -> None:
        self.parts[0].save(folder, classes)
        self.parts[1].save(folder / "tfidf", classes)
        super().save(folder / "mix", classes)

    def restore(self, folder: Path) -> None:
        self.parts[0].restore(folder)
        self.parts[1].restore(folder / "tfidf")
        super().restore(folder / "mix")
