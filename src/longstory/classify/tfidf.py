"""A linear model on words: the reference that needs no transformer."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from longstory.classify.classifier import Classifier, Read
from longstory.learners.bag import Bag
from longstory.learners.examples import Examples, Probabilities
from longstory.learners.words import WordModel
from longstory.progress import share_out


class TfidfClassifier(Classifier):
    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        started = time.perf_counter()
        bag = Bag.of(texts)
        words = np.array([len(text.split()) for text in texts])
        return Read(bag, words, np.zeros(len(texts), bool), share_out(time.perf_counter() - started, words))

    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        self.model_ = WordModel.fit(examples)

    def predict_proba(self, features: Bag) -> Probabilities:
        return self.model_.predict_proba(features)
