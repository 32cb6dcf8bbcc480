"""Attention over texts that lie end to end, each text seeing itself alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F

from longstory.neural.dropout import Dropout

# A CPU compiles a bf16 kernel for each new shape, which takes longer than running it. So shapes are rounded.
LENGTH_STEP = 16
SCORES_IN_CACHE = 2**21
TRAINING_FILL = 0.7  # a block costs a training step some thirty calls, so a little padding pays


def round_up(count: Any, step: int) -> Any:
    return count + -count % step


def send(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """The array on the device, without waiting for the work that is queued there."""
    return torch.from_numpy(array).to(device, non_blocking=True)


@dataclass(frozen=True)
class Block:
    """Neighbouring texts that attend in one call. `ends` is -inf past the end of each, and 0 before."""

    first: int
    texts: int
    length: int
    ends: torch.Tensor


class Attention:
    """Serves every layer of one pass over texts sorted longest first, and any spare rows after them.

    Texts are padded within attention alone: on a CPU to blocks of like length, and on a GPU, where calls
    cost more than arithmetic, to a single block.
    """

    def __init__(
        self,
        counts: np.ndarray,
        rows: int,
        heads: int,
        dropout: Dropout | None,
        dtype: torch.dtype,
        device: torch.device,
    ) -> None:
        self.heads, self.dropout = heads, dropout
        # torch's fused kernel gains nothing from a CPU's bf16 instructions, while plain products do.
        self.fused = device.type != "cpu" or dtype == torch.float32
        self.blocks, real, first = [], [], 0
        while first < len(counts):
            lengths = round_up(counts[first:], LENGTH_STEP)
            length, texts = int(lengths[0]), len(lengths)
            if device.type == "cpu":
                alike = int(np.count_nonzero(lengths >= length * (TRAINING_FILL if dropout else 1)))
                texts = min(alike, max(SCORES_IN_CACHE // (heads * length**2), 1))
            within = np.arange(length) < counts[first : first + texts, None]
            ends = send(np.where(within, 0, -np.inf)[:, None, None], device).to(dtype)
            self.blocks.append(Block(first, texts, length, ends))
            real.append(within.ravel())
            first += texts
        slots = np.concatenate(real)
        self.pad = send(slots.cumsum() - 1, device)
        self.unpad = send(np.resize(np.flatnonzero(slots), rows), device)

    def __call__(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, rate: float, *, by_text: bool
    ) -> torch.Tensor:
        """Takes a row for each token; with `by_text`, `query` and the result have one for each text."""
        dropout = self.dropout if rate else None
        offset = dropout.offset() if dropout else 0
        queries = self._split(query, by_text=by_text)
        mixed = []
        for block, q, k, v in zip(self.blocks, queries, self._split(key), self._split(value), strict=True):
            if self.fused and not dropout:
                rows = F.scaled_dot_product_attention(q, k, v, block.ends)
            else:
                weights = ((q * q.shape[-1] ** -0.5) @ k.mT).add_(block.ends).softmax(-1)
                rows = (dropout.attention(weights, rate, offset, block.first) if dropout else weights) @ v
            mixed.append(rows.transpose(1, 2).reshape(-1, query.shape[1]))
        rows = torch.cat(mixed) if len(mixed) > 1 else mixed[0]
        return rows if by_text else rows.index_select(0, self.unpad)

    def _split(self, rows: torch.Tensor, *, by_text: bool = False) -> list[torch.Tensor]:
        """[texts, heads, length, features] for each block."""
        if not by_text:
            rows = rows.index_select(0, self.pad)
        sizes = [block.texts * (1 if by_text else block.length) for block in self.blocks]
        return [
            part.view(block.texts, -1, self.heads, rows.shape[1] // self.heads).transpose(1, 2)
            for block, part in zip(self.blocks, rows.split(sizes) if len(sizes) > 1 else [rows], strict=True)
        ]
