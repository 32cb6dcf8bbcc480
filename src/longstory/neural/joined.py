"""Linear layers for a GPU, where a kernel costs more to start than a small one does to run."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

Group = tuple[nn.Linear, ...]  # layers that read the same rows


def join(groups: Sequence[Group], dtype: torch.dtype) -> dict[Group, tuple[Tensor, Tensor]]:
    """The weight and bias in `dtype` that do each group's work in one product. Gradients reach the layers' own."""
    groups = list(dict.fromkeys(groups))  # ALBERT's layers recur
    weights = [getattr(layer, kind) for group in groups for kind in ("weight", "bias") for layer in group]
    heights = [[layer.out_features for layer in group] for group in groups for _ in ("weight", "bias")]
    joined = _Join.apply(heights, dtype, *weights)
    return dict(zip(groups, zip(joined[::2], joined[1::2], strict=True), strict=True))


class _Join(torch.autograd.Function):
    """Casts and stacks all the weights in a few kernels, where `to` and `cat` would take one for each."""

    @staticmethod
    def forward(context: Any, heights: list[list[int]], dtype: torch.dtype, *weights: Tensor) -> tuple[Tensor, ...]:
        context.heights, context.dtype = heights, weights[0].dtype
        joined, first = [], 0
        for group in heights:
            joined.append(weights[first].new_empty(sum(group), *weights[first].shape[1:], dtype=dtype))
            first += len(group)
        torch._foreach_copy_(_parts(joined, heights), weights)
        return tuple(joined)

    @staticmethod
    def backward(context: Any, *joined: Tensor) -> tuple[Tensor | None, ...]:
        parts = _parts(joined, context.heights)
        gradients = [torch.empty_like(part, dtype=context.dtype) for part in parts]
        torch._foreach_copy_(gradients, parts)
        return None, None, *gradients


def _parts(joined: Sequence[Tensor], heights: list[list[int]]) -> list[Tensor]:
    return [part for whole, group in zip(joined, heights, strict=True) for part in whole.split(group)]
