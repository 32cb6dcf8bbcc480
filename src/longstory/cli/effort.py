"""How long a study will take on this machine."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import cpu_count

from longstory.cli.task import Choice, Task
from longstory.hardware import best_precision, gpus
from longstory.learners.examples import MOST_EXACT
from longstory.neural.settings import Training
from longstory.study.classifier import ENGLISH, MULTILINGUAL, Mix

LEARNING = ("text_guide", "evidence")  # which make new texts in every fold
# Of the English model on one core, or on one GPU; and the fp32 arithmetic of such a core.
TOKENS_PER_SECOND, GFLOPS = {"fp32": 1550, "bf16": 5000, "gpu": 150_000}, 90
START, JOB, LOADING = 12, 1.2, 14  # seconds: for a study, for each job, and for importing torch
DEPTH, TRAINING = 12, 3.5  # a usual model's layers; and what training on a text costs, in readings of it
WORD_TOKENS_PER_SECOND = 1_500_000  # on one core, for each fit on words
EXACT_IN_A_SECOND = 1400  # documents whose exact held-out scores take that long; the time goes as their cube


@dataclass(frozen=True)
class Effort:
    task: Task
    slowness: float = 1
    """Of this machine, against the table's."""

    @classmethod
    def measured(cls, task: Task) -> Self:
        matrix, started, products = np.ones((768, 768), np.float32), time.perf_counter(), 0
        while (taken := time.perf_counter() - started) < 0.5:
            matrix @ matrix
            products += 1
        return cls(task, GFLOPS * cpu_count() ** 0.9 / (products * 2 * 768**3 / 1e9 / taken))

    def seconds(self, choices: Sequence[Choice], sample: int, done: dict[Any, float] | None = None) -> float:
        """`done` is the `work` of earlier studies, which the cache holds."""
        work, done = self.work(choices, sample), done or {}
        loading = LOADING * any("model" in classifier for classifier, _ in choices)
        return self.slowness * (START + loading + sum(max(each - done.get(key, 0), 0) for key, each in work.items()))

    def work(self, choices: Sequence[Choice], sample: int) -> dict[Any, float]:
        """Seconds, by what they make. Choices that read the same texts share them."""
        task, work = self.task, dict[Any, float]()
        documents, folds = min(sample, task.documents), task.folds_of(sample)
        fits = folds * task.study(choices, sample)["repeats"]
        words = documents * task.tokens.mean() / WORD_TOKENS_PER_SECOND * (1 + task.classes / 10)
        for classifier, strategy in choices:
            fit = _exact(documents * (1 - 1 / folds)) if classifier.get("words", True) else 0
            fit += words * (classifier.get("words", classifier["kind"] != "tfidf") or strategy == "full")
            fit += (0.2 + documents / 4000) * (classifier["kind"] == "mix") * (1 + (strategy == "until_sure"))
            work[classifier["name"], strategy, documents] = JOB + fits * fit / cpu_count()
            work[strategy, documents] = JOB + words * (1 + 5 * folds * (strategy in LEARNING)) / cpu_count()
            versions = folds if strategy in LEARNING else 1
            if classifier["kind"] == "finetune":
                passes = _passes(classifier, folds - 1)
                work[classifier["name"], documents] = documents * passes * self.reading(classifier, strategy)
            elif "model" in classifier:
                texts = classifier["model"], strategy.replace("until_sure", "full"), documents * (strategy in LEARNING)
                work[texts] = max(work.get(texts, 0), documents * versions * self.reading(classifier, strategy))
        return work

    def testing(self, choices: Sequence[Choice], sample: int) -> float:
        """For refitting the dearest choice on all the documents, and scoring it on the test set."""
        task = self.task
        new = task.tested + max(task.documents - sample, 0)
        dearest = max(
            (new + task.documents * _passes(each, 1)) * self.reading(each, strategy) for each, strategy in choices
        )
        words = 6 * (task.documents + task.tested) * task.tokens.mean() / WORD_TOKENS_PER_SECOND
        words += _exact(task.documents)
        return self.slowness * (JOB + words + dearest) if task.tested else 0

    def reading(self, classifier: dict[str, Any], strategy: str) -> float:
        """Seconds for its model to read one document."""
        if "model" not in classifier:
            return 0
        passages = classifier.get("most_passages", Mix.model_fields["most_passages"].default)
        most = 512 if classifier["kind"] == "finetune" else passages * Mix.model_fields["passage_tokens"].default
        tokens = self.task.tokens.clip(max=most if strategy in ("full", "until_sure") else self.task.budget).mean()
        rate = TOKENS_PER_SECOND["gpu"] if gpus() else TOKENS_PER_SECOND[best_precision()] * cpu_count() ** 0.9
        heavier = 1 if classifier["model"] in (ENGLISH, MULTILINGUAL) else 3.5  # any other is taken for base-sized
        return tokens * heavier / rate


def _exact(documents: float) -> float:
    return (documents / EXACT_IN_A_SECOND) ** 3 if documents <= MOST_EXACT else 0


def _passes(classifier: dict[str, Any], fits: int) -> float:
    """What fine-tuning on a document so many times costs, in readings of it."""
    epochs, share = classifier.get("epochs", Training.epochs), classifier.get("trained_layers", DEPTH) / DEPTH
    return (1 - share + fits * epochs * share * TRAINING) * (classifier["kind"] == "finetune")
