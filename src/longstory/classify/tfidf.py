"""A linear model on words: the reference that needs no transformer."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from longstory.classify.classifier import Classifier, Read, Sway
from longstory.learners.bag import Bag
from longstory.learners.blend import Blend
from longstory.learners.examples import Examples, Probabilities, Rows
from longstory.learners.wording import View, Wording, fit_views, held_out_rows, sway_of_words
from longstory.progress import share_out


class TfidfClassifier(Classifier):
    views_: list[View]
    model_: Any = None
    """In an export of format 1, a WordModel stands in the place of the views."""

    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        started = time.perf_counter()
        if self.model_:
            features: Any = Bag.of(texts)
        else:
            features = Wording.of(texts, [view.name for view in self.views_] if self.restored else None)
        words = np.array([len(text.split()) for text in texts])
        return Read(features, words, np.zeros(len(texts), bool), share_out(time.perf_counter() - started, words))

    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        self.fit_with_held_out(examples, seed)

    def fit_with_held_out(
        self, examples: Examples, seed: int, workdir: Path | None = None
    ) -> tuple[Rows, Probabilities]:
        held, (self.views_, scores) = held_out_rows(examples), fit_views(examples.features, examples)
        self.blend_ = Blend.fit(scores, examples, held)
        self.chosen = {
            view.name: round(weight, 2) for view, weight in zip(self.views_, self.blend_.weights.tolist(), strict=True)
        }
        return held, softmax(self.blend_.logits(scores), axis=1)

    def predict_proba(self, features: Any) -> Probabilities:
        if self.model_:
            return self.model_.predict_proba(features)
        return softmax(self.blend_.logits([view.scores(features) for view in self.views_]), axis=1)

    def sway(self, features: Any, text: str, source: str, contrast: Any) -> Sway | None:
        if self.model_:
            return None
        return sway_of_words(self.views_, self.blend_.weights, text, contrast), np.zeros(len(source))
