"""Linear layers on 8-bit integers, which a CPU with VNNI multiplies at twice the rate of bf16.

Each token and each output has a scale of its own, so a text's vector does not depend on the texts beside it. Other
hardware multiplies the same integers as floats, so a head that was trained on such vectors suits any machine.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from longstory.hardware import cpu_flags

LARGEST = 127
MIDDLE = 128  # oneDNN is fast on unsigned rows alone, where this stands for 0


class Rounded(NamedTuple):
    """Rows as whole numbers, and what a step of 1 is worth in each."""

    numbers: Tensor
    steps: Tensor


def has_instructions(tensor: Tensor) -> bool:
    return tensor.is_cpu and torch.backends.mkldnn.is_available() and bool(cpu_flags() & {"avx512_vnni", "avx_vnni"})


def _round(rows: Tensor) -> Rounded:
    steps = rows.abs().amax(1, keepdim=True).div_(LARGEST - 1).clamp_(min=1e-12)  # bf16 may round a row up by 1
    return Rounded((rows * steps.reciprocal()).round_(), steps)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        numbers, steps = _round(linear.weight.detach().float())
        self.fast, self.bias, self.steps = has_instructions(numbers), linear.bias, steps.flatten()
        self.zeros = torch.zeros(len(steps), dtype=torch.long)
        self.weight = (
            torch.ops.onednn.qlinear_prepack(numbers.to(torch.int8), None) if self.fast else numbers.to(self.bias.dtype)
        )

    def ready(self, rows: Tensor) -> Rounded:
        """Once for all the layers that read these rows."""
        numbers, steps = _round(rows)
        return Rounded(numbers.to(torch.int8).view(torch.uint8).bitwise_xor_(MIDDLE) if self.fast else numbers, steps)

    def forward(self, rows: Rounded) -> Tensor:
        if self.fast:
            weights = self.weight, self.steps, self.zeros
            products = torch.ops.onednn.qlinear_pointwise(
                rows.numbers, 1.0, MIDDLE, *weights, None, 1.0, 0, rows.steps.dtype, "none", [], ""
            )
        else:
            products = F.linear(rows.numbers, self.weight).mul_(self.steps)
        return torch.addcmul(self.bias, products, rows.steps, out=products)
