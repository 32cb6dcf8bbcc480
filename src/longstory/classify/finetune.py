"""Fine-tuning the whole model."""

import time
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import numpy as np

from longstory.classify.classifier import Classifier, Read
from longstory.learners.examples import Examples, Probabilities, Rows
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import choose_device, device_name
from longstory.neural.finetune import FineTuner
from longstory.neural.settings import Training
from longstory.neural.tokens import Tokens
from longstory.neural.tuned import Tuned
from longstory.progress import share_out
from longstory.stats.metrics import score


class FinetuneClassifier(Classifier):
    tuned: Tuned | None = None

    @cached_property
    def tuner(self) -> FineTuner:
        training = Training(**{field.name: getattr(self.settings, field.name) for field in fields(Training)})
        self.device = device_name(choose_device())
        context = self.context
        return FineTuner(Checkpoint.of(context.card), training, precision=context.precision, limit=context.recipe.limit)

    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        tokenize, started = (self.tuned or self.tuner).tokenize, time.perf_counter()
        tokens = tokenize(texts)
        return Read(tokens, tokens.counts, tokens.cut, share_out(time.perf_counter() - started, tokens.counts))

    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        train, dev = np.flatnonzero(~examples.dev), np.flatnonzero(examples.dev)
        # Where dev holds one class, only accuracy can tell epochs apart.
        metric = self.context.metric if len(set(examples.labels[dev])) > 1 else "accuracy"
        self.tuned = self.tuner.fit(
            examples.features[train],
            examples.labels[train],
            classes=examples.classes,
            seed=seed,
            class_weights=examples.class_weights if examples.balanced else None,
            dev=examples.features[dev] if len(dev) else None,
            judge=lambda probabilities: score(metric, examples.labels[dev], probabilities),
            workdir=workdir,
        )
        self.chosen = {"epoch": self.tuned.best_epoch}

    def fit_with_held_out(
        self, examples: Examples, seed: int, workdir: Path | None = None
    ) -> tuple[Rows, Probabilities]:
        """Inner folds would multiply the cost, so the dev part serves."""
        self.fit(examples, seed, workdir)
        dev = np.flatnonzero(examples.dev)
        return dev, self.predict_proba(examples.features[dev])

    def predict_proba(self, features: Tokens) -> Probabilities:
        assert self.tuned
        return self.tuned.predict_proba(features)

    def save(self, folder: Path, classes: list[str]) -> None:
        assert self.tuned
        self.tuned.save(folder / "model", classes)

    def restore(self, folder: Path) -> None:
        self.tuned = Tuned.load(folder / "model", precision=self.context.precision)
