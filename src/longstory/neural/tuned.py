"""A fine-tuned classifier: predicting with it, saving it and loading it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import Precision, choose_device, kind_of, send
from longstory.neural.forward import forward_pass
from longstory.neural.passes import TOKENS_TO_READ, Passes
from longstory.neural.tokens import Tokenizer, Tokens

SEVERAL = "multi_label_classification"


class Tuned:
    """`best_epoch` counts from 1, and `dev_scores` has one an epoch. A loaded classifier knows neither."""

    def __init__(self, model: Any, tokenizer: Tokenizer, precision: Precision) -> None:
        self.model, self.tokenizer, self.device = model, tokenizer, model.device
        self.forward = forward_pass(model, tokenizer, precision)
        self.passes = Passes(TOKENS_TO_READ[kind_of(self.device)])
        self.best_epoch = 0
        self.dev_scores: list[float] = []

    @classmethod
    def load(cls, folder: Path, *, precision: Precision) -> Self:
        checkpoint = Checkpoint(str(folder))
        model = checkpoint.model(AutoModelForSequenceClassification, dtype=torch.float32)
        return cls(model.to(choose_device()), Tokenizer(checkpoint), precision)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return self.tokenizer.truncate(texts)

    def start_at(self, shares: np.ndarray) -> None:
        """Has each of several labels start as likely as it is common, which would take the first epochs to learn."""
        *_, last = (module for module in self.model.modules() if getattr(module, "out_features", 0) == len(shares))
        if last.bias is not None:
            last.bias.detach().copy_(send(shares.astype(np.float32), self.device).logit(1e-4))

    def predict_proba(self, tokens: Tokens) -> np.ndarray:
        config = self.model.config
        link = torch.sigmoid if config.problem_type == SEVERAL else partial(torch.softmax, dim=1)
        return self.passes.map(lambda texts: link(self.forward.logits(texts)), tokens, config.num_labels)

    def save(self, folder: Path, labels: list[str]) -> None:
        """Writes a folder that plain transformers opens too."""
        if len(labels) != self.model.config.num_labels:
            raise ValueError(f"{len(labels)} labels cannot name {self.model.config.num_labels} classes")
        self.model.config.id2label = dict(enumerate(labels))
        self.model.config.label2id = {name: index for index, name in enumerate(labels)}
        self.model.save_pretrained(folder)
        # So that `truncation=True` in plain transformers reads what we read.
        self.tokenizer.stock.model_max_length, self.tokenizer.stock.truncation_side = (self.tokenizer.limit, "right")
        self.tokenizer.stock.save_pretrained(folder)
