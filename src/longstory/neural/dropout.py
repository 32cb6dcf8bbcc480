"""Dropout without drawing a number for each activation, which takes a CPU longer than attention does.

One long run of draws is repeated end to end, and each mask is a window on it at a random offset. Where
an activation falls in the window follows from its place in the whole batch, so splitting a batch into
passes changes no mask.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

PERIOD = 1_048_573  # prime, so that a repeat within one mask falls on other features


class Noise:
    """The draws of one training."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.draws = torch.from_numpy(np.random.default_rng(seed).random(PERIOD, np.float32)).to(device)
        self.masks: dict[tuple[float, torch.dtype], torch.Tensor] = {}

    def window(self, like: torch.Tensor, rate: float, strides: Sequence[int], offset: int) -> torch.Tensor:
        """A mask shaped as `like`: 0 with probability `rate`, and otherwise 1 / (1 - rate)."""
        reach = PERIOD + sum((size - 1) * stride for size, stride in zip(like.shape, strides, strict=True))
        key = rate, like.dtype
        if key not in self.masks or len(self.masks[key]) < reach:
            period = ((self.draws >= rate) / (1 - rate)).to(like.dtype)
            self.masks[key] = period.repeat(reach // PERIOD + 1)
        return self.masks[key].as_strided(like.shape, strides, offset % PERIOD)


class Dropout:
    """The masks of one pass, which takes `texts` from a batch of texts with these token `counts`."""

    def __init__(self, noise: Noise, seed: int, counts: np.ndarray, texts: slice) -> None:
        self.noise, self.seed, self.offsets = noise, seed, random.Random(seed)
        self.longest, self.first_text = int(counts.max()), texts.start
        self.first_token = int(counts[: texts.start].sum())

    def __call__(self, rows: torch.Tensor, rate: float, *, by_text: bool = False) -> torch.Tensor:
        """Dropout on a row for each token, or for each text."""
        if not rate:
            return rows
        width = rows.shape[1]
        offset = self.offset() + width * (self.first_text if by_text else self.first_token)
        return rows * self.noise.window(rows, rate, (width, 1), offset)

    def offset(self) -> int:
        return self.offsets.randrange(PERIOD)

    def attention(self, weights: torch.Tensor, rate: float, offset: int, text: int) -> torch.Tensor:
        """Dropout on the [texts, heads, queries, keys] weights that start at this pass's `text`."""
        square = self.longest**2
        strides = (weights.shape[1] * square, square, self.longest, 1)
        offset += (self.first_text + text) * strides[0]
        return weights * self.noise.window(weights, rate, strides, offset)


class DrawnDropout:
    """torch's own, for a CUDA graph, which would keep a window's offset for ever but draws anew at each replay."""

    def __call__(self, rows: torch.Tensor, rate: float, *, by_text: bool = False) -> torch.Tensor:
        return F.dropout(rows, rate)


AnyDropout = Dropout | DrawnDropout
