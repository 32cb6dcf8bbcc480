"""Attention over texts that lie end to end, each text seeing itself alone."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from longstory.neural.dropout import AnyDropout, Dropout
from longstory.neural.layout import LENGTH_STEP, Layout

SAFE_SUM = 2.0**100  # bf16 reaches 2**127, as fp32 does


class Attention:
    """Serves every layer of one pass."""

    def __init__(self, layout: Layout, heads: int, width: int, dropout: AnyDropout | None) -> None:
        self.layout, self.heads, self.width, self.dropout = layout, heads, width, dropout
        ends = layout.ends.split([block.texts * block.length for block in layout.blocks])
        self.ends = [part.view(block.texts, 1, 1, -1) for block, part in zip(layout.blocks, ends, strict=True)]

    def __call__(self, inputs: Sequence[Tensor], rate: float, *, by_text: bool) -> Tensor:
        """Takes the keys, values and queries, apart or side by side, with a row for each token.

        With `by_text`, the queries stand apart, and they and the result have a row for each text.
        """
        # torch's fused kernel gains nothing from a CPU's bf16 instructions, while plain products do.
        plain = inputs[0].is_cpu and inputs[0].dtype == torch.bfloat16
        windows = self.dropout if isinstance(self.dropout, Dropout) and (rate or plain) else None
        offset = windows.offset() if windows else 0
        parts = [part for rows in inputs for part in self._split(rows, by_text=by_text and rows is inputs[-1])]
        mixed = []
        for block, ends, k, v, q in zip(self.layout.blocks, self.ends, *parts, strict=True):
            if windows:
                rows = windows.attention(softmax_weights(q, k, ends), rate, offset, block.first) @ v
            elif plain and not self.dropout:
                rows = attend_unshifted(q, k, v, ends)
            else:
                rows = F.scaled_dot_product_attention(q, k, v, ends, dropout_p=rate if self.dropout else 0.0)
            mixed.append(rows.transpose(1, 2).reshape(-1, self.width))
        rows = torch.cat(mixed) if len(mixed) > 1 else mixed[0]
        return rows if by_text else _move(rows, self.layout.unpad, self.layout.pad)

    def _split(self, rows: Tensor, *, by_text: bool) -> list[list[Tensor]]:
        """For each of the kinds that stand side by side, [texts, heads, length, features] for each block."""
        blocks, shape = self.layout.blocks, (self.heads, self.width // self.heads)
        if not by_text:
            rows = _move(rows, self.layout.pad, self.layout.unpad)
        sizes = [block.texts * (1 if by_text else block.length) for block in blocks]
        return [
            [
                part.view(block.texts, -1, *shape).transpose(1, 2)
                for block, part in zip(blocks, kind.split(sizes) if len(sizes) > 1 else [kind], strict=True)
            ]
            for kind in (rows.split(self.width, 1) if rows.shape[1] > self.width else [rows])
        ]


def _move(rows: Tensor, order: Tensor, back: Tensor) -> Tensor:
    return rows.index_select(0, order) if rows.is_cpu else _Move.apply(rows, order, back)


class _Move(torch.autograd.Function):
    """Tokens from their rows to their slots, or back. Autograd would sum each one's copies, by slow atomic adds.

    The copies that fill spare rows and slots have no gradient, so a token's own is all there is to fetch.
    """

    @staticmethod
    def forward(context: Any, rows: Tensor, order: Tensor, back: Tensor) -> Tensor:
        context.save_for_backward(order, back)
        return rows.index_select(0, order)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        order, back = context.saved_tensors
        real = order[back] == torch.arange(len(back), device=back.device)
        return gradient.index_select(0, back).mul_(real[:, None]), None, None


def softmax_weights(q: Tensor, k: Tensor, ends: Tensor) -> Tensor:
    return ((q * q.shape[-1] ** -0.5) @ k.mT).add_(ends).softmax(-1)


def attend_unshifted(q: Tensor, k: Tensor, v: Tensor, ends: Tensor) -> Tensor:
    """Inference on a CPU, in two sweeps over the scores where mask and softmax take four.

    Softmax subtracts each row's maximum only to stay in range, so that is left to the rare head that needs it.
    """
    scale = math.log2(math.e) / math.sqrt(q.shape[-1])
    queries, keys = q.flatten(0, 1).contiguous(), k.flatten(0, 1).contiguous()
    scores = torch.baddbmm(q.new_zeros(()), queries, keys.mT, beta=0, alpha=scale).unflatten(0, q.shape[:2])
    tail = slice(-2 * LENGTH_STEP, None)  # holds all the padding, and fills a vector register
    scores[..., tail].add_(ends[..., tail])
    sums = scores.exp2_().sum(-1, keepdim=True)
    rows = (scores @ v).div_(sums)
    unsafe = (sums.clamp(1 / SAFE_SUM, SAFE_SUM) != sums).any(2, keepdim=True)
    for head in unsafe.any(0).flatten().nonzero().flatten().tolist():
        shifted = softmax_weights(q[:, head], k[:, head], ends[:, 0]) @ v[:, head]
        rows[:, head] = shifted.where(unsafe[:, head], rows[:, head])
    return rows
