"""One model's training steps, and the state that they change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from longstory.neural.device import kind_of, send
from longstory.neural.dropout import Dropout, Noise
from longstory.neural.passes import TOKENS_TO_TRAIN, Passes
from longstory.neural.tokens import Tokens
from longstory.neural.tuned import Tuned


class UsedRows(nn.Module):
    """The rows of an embedding table that the training texts use, standing in for the table.

    Without weight decay AdamW never moves the other rows, yet they can be most of the model.
    """

    def __init__(self, table: nn.Embedding, ids: np.ndarray) -> None:
        super().__init__()
        used = np.bincount(ids, minlength=table.num_embeddings) > 0
        self.ids = send(np.flatnonzero(used), table.weight.device)
        # Any row serves for the id of padding, which attention hides.
        self.rows = send((used.cumsum() - 1).clip(0), table.weight.device)
        self.weight = nn.Parameter(table.weight.detach()[self.ids])
        self.weight.grad = self.gradient = torch.zeros_like(self.weight)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        rows = self.rows[ids.flatten()]
        vectors = self.weight.detach().index_select(0, rows).requires_grad_()

        # Autograd would allocate and fill a whole table for these few rows' gradients.
        def add_gradient(gradient: torch.Tensor) -> None:
            self.gradient.index_add_(0, rows, gradient)

        vectors.register_hook(add_gradient)
        return vectors.unflatten(0, ids.shape)


class Trainer:
    """Trains `tuned` with AdamW on batches drawn from `tokens`. Steps are taken within `training()`."""

    def __init__(self, tuned: Tuned, tokens: Tokens, *, weight_decay: float, max_grad_norm: float, seed: int):
        self.model, self.forward, self.device = tuned.model, tuned.forward, tuned.device
        self.max_grad_norm, self.noise = max_grad_norm, Noise(seed, self.device)
        self.passes = Passes(TOKENS_TO_TRAIN[kind_of(self.device)])
        self.table = self.model.get_input_embeddings()
        plain = type(self.table) is nn.Embedding and self.table.weight.requires_grad
        self.used = UsedRows(self.table, tokens.ids) if plain and not weight_decay else None
        with self.training():
            self.weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}
        # As in BERT's own recipe, biases and norms do not decay.
        groups = [
            {"params": [w for w in self.weights.values() if w.ndim > 1], "weight_decay": weight_decay},
            {"params": [w for w in self.weights.values() if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, eps=1e-8, fused=True)

    @contextmanager
    def training(self) -> Iterator[None]:
        """On leaving, the model has its whole embedding table again, with what `weights` now holds."""
        if self.used is None:
            yield
            return
        self.model.set_input_embeddings(self.used)
        try:
            yield
        finally:
            self.table.weight.detach()[self.used.ids] = self.used.weight.detach()
            self.model.set_input_embeddings(self.table)

    def step(self, batch: Tokens, labels: np.ndarray, shares: np.ndarray, seed: int, rate: float) -> torch.Tensor:
        """One update at the learning `rate`. Returns the loss before it."""
        loss = self.backward(batch, labels, shares, seed)
        self.update(rate)
        return loss

    def backward(self, batch: Tokens, labels: np.ndarray, shares: np.ndarray, seed: int) -> torch.Tensor:
        """Sets the gradients of the loss, in which each text has its share, and returns the loss."""
        order = batch.longest_first()
        work = partial(self._accumulate, batch[order], labels[order], shares[order], seed)
        return self.passes.run(batch.counts[order], work)

    def _accumulate(
        self, batch: Tokens, labels: np.ndarray, shares: np.ndarray, seed: int, passes: list[slice]
    ) -> torch.Tensor:
        self.forget_gradients()
        total = torch.zeros((), device=self.device)
        for texts in passes:
            logits = self.forward.logits(batch[texts], Dropout(self.noise, seed, batch.counts, texts))
            total += self.add_gradients(logits, send(labels[texts], self.device), send(shares[texts], self.device))
        return total

    def forget_gradients(self) -> None:
        self.optimizer.zero_grad()
        if self.used:
            self.used.weight.grad = self.used.gradient.zero_()

    def add_gradients(self, logits: torch.Tensor, labels: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
        if labels.ndim == 2:
            loss = (
                F.binary_cross_entropy_with_logits(logits, labels.to(logits.dtype), reduction="none").mean(1) @ shares
            )
        else:
            loss = F.cross_entropy(logits, labels, reduction="none") @ shares
        loss.backward()
        return loss.detach()

    def update(self, rate: float | torch.Tensor) -> None:
        nn.utils.clip_grad_norm_(self.weights.values(), self.max_grad_norm, foreach=True)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()

    def copy_weights(self) -> dict[str, torch.Tensor]:
        # From a GPU these land in pinned memory, which is many times as fast to reach.
        copies = {name: w.detach().to("cpu", copy=True, non_blocking=True) for name, w in self.weights.items()}
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return copies

    def set_weights(self, weights: dict[str, torch.Tensor]) -> None:
        with self.training():
            for name, weight in self.weights.items():
                weight.detach().copy_(weights[name])

    def moments(self) -> dict[str, torch.Tensor]:
        state = self.optimizer.state_dict()["state"]
        return {f"{index}.{kind}": value for index, values in state.items() for kind, value in values.items()}

    def set_moments(self, moments: dict[str, torch.Tensor]) -> None:
        state: dict[int, dict[str, torch.Tensor]] = {}
        for name, value in moments.items():
            index, kind = name.split(".")
            state.setdefault(int(index), {})[kind] = value.clone()
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
