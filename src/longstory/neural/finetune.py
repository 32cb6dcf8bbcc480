"""Fine-tuning a pretrained model into a classifier, once for each fold."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from longstory.errors import LongstoryError
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import Precision, choose_device
from longstory.neural.forward import Frozen, Packed, forward_pass, packed_for
from longstory.neural.graphs import Graphs, can_record
from longstory.neural.recipe import Recipe
from longstory.neural.resume import History, SavedState
from longstory.neural.settings import Training
from longstory.neural.tokens import Tokenizer, Tokens
from longstory.neural.trainer import Trainer
from longstory.neural.tuned import SEVERAL, Tuned
from longstory.progress import Progress

# Architectures' names for the modules that map to labels, which always start afresh,
CLASSIFIERS = ("classifier", "pre_classifier", "score", "logits_proj")
# and for those just below, which are kept where the checkpoint has them.
POOLERS = ("pooler", "head", "dense", "sequence_summary")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds torch's global generator, which transformers draws from, and puts it back afterwards."""
    with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_available() else []):
        torch.manual_seed(seed)
        yield


class FineTuner:
    """Loads a checkpoint once. Each `fit` starts from it afresh, and depends on its own arguments alone."""

    def __init__(
        self, checkpoint: Checkpoint, training: Training, *, precision: Precision, limit: int | None = None
    ) -> None:
        self.checkpoint, self.training, self.precision = checkpoint, training, precision
        self.tokenizer, self.device = Tokenizer(checkpoint, Recipe(limit)), choose_device()
        with seeded(0):
            self.pretrained = checkpoint.model(
                AutoModelForSequenceClassification,
                new=CLASSIFIERS + POOLERS,
                dtype=torch.float32,
                ignore_mismatched_sizes=True,
            )

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return self.tokenizer.truncate(texts)

    def untrained(self, classes: int, seed: int, *, several: bool = False) -> Tuned:
        """Where a training starts: a copy of the pretrained weights under a random head."""
        config = copy.deepcopy(self.pretrained.config)
        config.id2label = {index: str(index) for index in range(classes)}
        config.label2id = {str(index): index for index in range(classes)}
        config.problem_type = SEVERAL if several else "single_label_classification"
        if hasattr(self.pretrained, "score"):  # a decoder's head, which reads the last token that is not padding
            config.pad_token_id = self.tokenizer.stock.pad_token_id
        if self.training.dropout is not None:
            config.update(dict.fromkeys(dropout_settings(config), self.training.dropout))
        weights = {
            name: weight.clone() if self.device.type == "cpu" else weight  # moving it makes the copy
            for name, weight in self.pretrained.state_dict().items()
            if name.partition(".")[0] not in CLASSIFIERS
        }
        with seeded(seed):
            model = type(self.pretrained).from_pretrained(None, config=config, state_dict=weights, dtype=torch.float32)
        tuned = Tuned(model.to(self.device), self.tokenizer, self.precision)
        if self.frozen and isinstance(tuned.forward, Packed):
            tuned.forward.freeze(self.frozen)
        return tuned

    @cached_property
    def frozen(self) -> Frozen | None:
        config = self.pretrained.config
        if not self.training.trained_layers or (depth := config.num_hidden_layers - self.training.trained_layers) < 1:
            return None
        if config.model_type == "albert":
            raise LongstoryError("ALBERT's layers share their weights, so all are trained. Remove `trained_layers`.")
        forward = forward_pass(copy.deepcopy(self.pretrained).to(self.device), self.tokenizer, self.precision)
        return Frozen(packed_for("trained_layers", self.checkpoint, forward), depth)

    def trainer(self, tuned: Tuned, tokens: Tokens, seed: int) -> tuple[Trainer, Callable[..., torch.Tensor]]:
        """What trains `tuned` on these texts, and its `step`."""
        training = self.training
        trainer = Trainer(
            tuned, tokens, weight_decay=training.weight_decay, max_grad_norm=training.max_grad_norm, seed=seed
        )
        if training.cuda_graphs and can_record(trainer):
            return trainer, Graphs(trainer, int(tokens.counts.max())).step
        return trainer, trainer.step

    def fit(
        self,
        tokens: Tokens,
        labels: np.ndarray,
        *,
        classes: int,
        seed: int,
        class_weights: np.ndarray | None = None,
        dev: Tokens | None = None,
        judge: Callable[[np.ndarray], float] | None = None,
        stop_after: int | None = None,
        workdir: Path | None = None,
    ) -> Tuned:
        """Trains on labels from 0 to `classes` - 1; or, for several to a text, on rows of 0 and 1.

        Keeps the earliest epoch whose probabilities on `dev` the `judge` scores highest, or without `dev`
        the last. `stop_after` ends at that epoch of the same schedule. A training that is killed resumes
        from `workdir`, which the caller removes once the results are safe.
        """
        training, labels = self.training, np.asarray(labels, np.int64)
        if not 0 < len(tokens) == len(labels) or (dev and not judge):
            raise ValueError("fit needs texts, a label for each, and a judge for the dev texts")
        weights = np.asarray(
            np.ones(len(labels)) if class_weights is None else np.take(class_weights, labels), np.float32
        )
        epochs = min(stop_after or training.epochs, training.epochs)
        steps = math.ceil(len(tokens) / training.batch_size)
        tuned = self.untrained(classes, seed, several=labels.ndim == 2)
        if labels.ndim == 2:
            tuned.start_at(labels.mean(axis=0))
        trainer, take_step = self.trainer(tuned, tokens, seed)
        inputs = [self.checkpoint, training, self.precision, classes, seed, epochs, labels, weights]
        inputs += [array for part in (tokens, dev) if part for array in (part.ids, part.counts)]
        saved = SavedState(workdir, inputs) if workdir else None
        history = saved.restore(trainer) if saved else History()
        progress = Progress("Fine-tuning steps", (epochs - history.epochs) * steps)

        for epoch in range(history.epochs, epochs):
            # Each epoch has a generator of its own, so resuming needs no generator's state.
            rng = np.random.default_rng([seed, epoch + 1])
            order = rng.permutation(len(tokens))
            batches = np.split(order, range(training.batch_size, len(order), training.batch_size))
            with trainer.training(), seeded(seed):
                for step, batch in enumerate(batches, epoch * steps):
                    shares = weights[batch] / weights[batch].sum()
                    rate = training.rate(step, training.epochs * steps)
                    loss = take_step(tokens[batch], labels[batch], shares, int(rng.integers(2**62)), rate)
                    progress.advance()
            if not loss.isfinite():
                raise LongstoryError(
                    f"Fine-tuning {self.checkpoint.name!r} diverged in epoch {epoch + 1}.\n"
                    f"Set a `learning_rate` lower than {training.learning_rate:g}."
                )
            history.epochs += 1
            if dev and judge:
                history.scores.append(float(judge(tuned.predict_proba(dev))))
                if history.best_epoch == history.epochs < epochs:
                    history.best = trainer.copy_weights()
            if saved:
                saved.save_if_due(trainer, history)

        if history.best_epoch < epochs:
            trainer.set_weights(history.best)
        tuned.model.zero_grad()
        tuned.best_epoch, tuned.dev_scores = history.best_epoch, history.scores
        return tuned


def dropout_settings(config: Any) -> list[str]:
    return [
        name
        for name, value in config.to_dict().items()
        if ("dropout" in name or name.endswith("pdrop")) and type(value) in (float, int, type(None))
    ]
