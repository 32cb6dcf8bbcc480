"""Where the tokens of one pass lie: end to end, and padded within attention alone."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from longstory.neural.checkpoint import OFFSET_POSITIONS
from longstory.neural.device import send
from longstory.neural.tokens import Tokens

# A CPU compiles a bf16 kernel for each new shape, which takes longer than running it. So shapes are rounded.
LENGTH_STEP = 16
ROWS_STEP = 32
SCORES_IN_CACHE = 2**21
TRAINING_FILL = 0.7  # a block costs a training step some thirty calls, so a little padding pays


def round_up(count: Any, step: int) -> Any:
    return count + -count % step


class Block(NamedTuple):
    """Neighbouring texts that attend in one call, with `length` slots each."""

    first: int
    texts: int
    length: int


class Shape(NamedTuple):
    """Passes of one shape run the same kernels. Any rows past the tokens are spare."""

    rows: int
    blocks: tuple[Block, ...]


def snug_shape(counts: np.ndarray, heads: int, device: torch.device, *, training: bool) -> Shape:
    """For texts sorted longest first: blocks of like length, or one on a GPU, where calls cost more than sums."""
    blocks, first = [], 0
    while first < len(counts):
        lengths = round_up(counts[first:], LENGTH_STEP)
        length, texts = int(lengths[0]), len(lengths)
        if device.type == "cpu":
            alike = int(np.count_nonzero(lengths >= length * (TRAINING_FILL if training else 1)))
            texts = min(alike, max(SCORES_IN_CACHE // (heads * length**2), 1))
        blocks.append(Block(first, texts, length))
        first += texts
    return Shape(round_up(int(counts.sum()), ROWS_STEP), tuple(blocks))


@dataclass(frozen=True, eq=False)
class Layout:
    """All that a pass reads of its texts. The tensors' sizes follow from the shape alone."""

    blocks: tuple[Block, ...]
    ids: Tensor  # of each row
    positions: Tensor  # of each row
    starts: Tensor  # each text's first row
    pad: Tensor  # each slot's row
    unpad: Tensor  # each row's slot
    ends: Tensor  # for each slot: -inf past the end of its text, and 0 before
    below: Tensor | None = None  # what frozen layers made of each row

    @property
    def tensors(self) -> list[Tensor]:
        return [self.ids, self.positions, self.starts, self.pad, self.unpad, self.ends]


def lay_out(tokens: Tokens, shape: Shape, config: Any, dtype: torch.dtype, device: torch.device) -> Layout:
    filled = np.concatenate(
        [np.arange(length) < tokens.counts[first : first + texts, None] for first, texts, length in shape.blocks],
        axis=None,
    )
    by_row = np.pad([tokens.ids, _positions(tokens, config)], [(0, 0), (0, shape.rows - len(tokens.ids))], "edge")
    indices = [*by_row, tokens.starts, filled.cumsum() - 1, np.resize(np.flatnonzero(filled), shape.rows)]
    ids, positions, starts, pad, unpad = send(np.concatenate(indices), device).split(list(map(len, indices)))
    ends = send(np.where(filled, 0, -np.inf), device).to(dtype)
    return Layout(shape.blocks, ids, positions, starts, pad, unpad, ends)


def _positions(tokens: Tokens, config: Any) -> np.ndarray:
    starts = tokens.starts.repeat(tokens.counts)
    if config.model_type not in OFFSET_POSITIONS:
        return np.arange(len(starts)) - starts
    # RoBERTa gives no position to a "<pad>", even one that is written in the text.
    counted = tokens.ids != config.pad_token_id
    so_far = counted.cumsum()
    return (so_far - so_far[starts] + 1) * counted + config.pad_token_id
