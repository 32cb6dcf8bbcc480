"""Linear layers on oneDNN, for a model that only infers on a CPU.

PyTorch gives fp32 products to MKL, which leaves most of an AMD core idle, and rearranges the weights at
every call. oneDNN ships with PyTorch, and takes weights that were rearranged once.
"""

import platform
from typing import Any

import torch
from torch import Tensor, nn

USUAL_ROWS = 128  # a hint for the layout; any number of rows works


class PackedLinear(nn.Module):
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), USUAL_ROWS)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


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
