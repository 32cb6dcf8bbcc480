"""Attention over texts that lie end to end, each text seeing itself alone."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from longstory.neural.dropout import Dropout


def send(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """The array on the device, without waiting for the work that is queued there."""
    return torch.from_numpy(array).to(device, non_blocking=True)


@dataclass(frozen=True)
class Block:
    """Neighbouring texts that attend in one call. `hidden` is -inf past the end of the shorter ones."""

    first: int
    texts: int
    length: int
    hidden: torch.Tensor | None


class Attention:
    """Serves every layer of one pass over texts sorted longest first.

    A text joins a block if it has at least `fill` of the block's length: at 1 nothing is padded, and at 0
    a layer makes one call. Such padding exists within attention alone.
    """

    def __init__(
        self, counts: np.ndarray, heads: int, fill: float, dtype: torch.dtype, device: torch.device
    ) -> None:
        self.heads, self.blocks, first, real = heads, [], 0, []
        while first < len(counts):
            length = int(counts[first])
            texts = int(np.count_nonzero(counts[first:] >= fill * length))
            within = np.arange(length) < counts[first : first + texts, None]
            hidden = None
            if not within.all():
                hidden = send(np.where(within, 0, -np.inf)[:, None, None], device).to(dtype)
            self.blocks.append(Block(first, texts, length, hidden))
            real.append(within.ravel())
            first += texts
        slots = np.concatenate(real)
        self.pad = None if slots.all() else send(slots.cumsum() - 1, device)
        self.unpad = None if slots.all() else send(np.flatnonzero(slots), device)

    def __call__(
        self,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        dropout: Dropout | None,
        rate: float,
        *,
        by_text: bool,
    ) -> torch.Tensor:
        """Takes a row for each token; with `by_text`, `query` and the result have one for each text."""
        offset = dropout.offset() if dropout else 0
        queries = self._split(query, by_text=by_text)
        mixed = []
        for block, q, k, v in zip(self.blocks, queries, self._split(key), self._split(value), strict=True):
            if dropout and rate:
                scores = (q * q.shape[-1] ** -0.5) @ k.mT
                if block.hidden is not None:
                    scores += block.hidden
                rows = dropout.attention(scores.softmax(-1), rate, offset, block.first) @ v
            else:
                rows = F.scaled_dot_product_attention(q, k, v, block.hidden)
            mixed.append(rows.transpose(1, 2).reshape(-1, query.shape[1]))
        rows = torch.cat(mixed) if len(mixed) > 1 else mixed[0]
        return rows if by_text or self.unpad is None else rows.index_select(0, self.unpad)

    def _split(self, rows: torch.Tensor, *, by_text: bool = False) -> list[torch.Tensor]:
        """[texts, heads, length, features] for each block."""
        if self.pad is not None and not by_text:
            rows = rows.index_select(0, self.pad)
        sizes = [block.texts * (1 if by_text else block.length) for block in self.blocks]
        return [
            part.view(block.texts, -1, self.heads, rows.shape[1] // self.heads).transpose(1, 2)
            for block, part in zip(self.blocks, rows.split(sizes) if len(sizes) > 1 else [rows], strict=True)
        ]
