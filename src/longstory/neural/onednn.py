"""Linear layers on oneDNN, for a CPU.

PyTorch gives fp32 products to MKL, which leaves an AMD core's AVX-512 idle, and rearranges the weights at
every call. oneDNN ships with PyTorch, and takes weights that were rearranged once.
"""

import math
import platform
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from longstory.hardware import cpu_flags

USUAL_ROWS = 128  # a hint for the layout; any number of rows works


def _pack(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), USUAL_ROWS)


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class PackedLinear(nn.Module):
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.weight, self.bias = _pack(linear.weight), linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return _linear(inputs, self.weight, self.bias)


def pack_linears(model: nn.Module) -> None:
    """Swaps the linear layers in place, where oneDNN can run them. The model can no longer train or move."""
    weight = next(model.parameters())
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    if not (weight.is_cpu and x86 and torch.backends.mkldnn.is_available()):
        return
    if weight.dtype == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        return
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        model.set_submodule(name, PackedLinear(model.get_submodule(name)))


class TrainedLinear(torch.autograd.Function):
    """`F.linear` of a matrix, for weights that change, and so are rearranged at each call."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        return _linear(rows, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, weight = context.saved_tensors
        to_rows = _linear(gradient, _pack(_transposed(weight)))
        return to_rows, _linear(_transposed(gradient), _pack(_transposed(rows))), gradient.sum(0)


def _transposed(matrix: Tensor) -> Tensor:
    """In strips, since torch copies a plain transpose on one thread."""
    strips = matrix.unflatten(0, (-1, math.gcd(len(matrix), 32)))
    return strips.mT.contiguous().transpose(0, 1).flatten(1)


@cache
def beats_mkl() -> bool:
    """Whether `TrainedLinear` repays its rearranging in fp32."""
    return torch.backends.mkldnn.is_available() and {"AuthenticAMD", "avx512f"} <= cpu_flags()


def trails_mkl() -> bool:
    """Whether MKL is a tenth faster in fp32 on hundreds of rows, even than weights that were rearranged once."""
    return "AuthenticAMD" in cpu_flags() and "avx512f" not in cpu_flags()
