"""From the states of a text's tokens to its vector, by the model's recipe."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_utils import load_state_dict

from longstory.errors import LongstoryError
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import send
from longstory.neural.recipe import Recipe


def pool(mode: str, states: Tensor, skipped: int) -> Tensor:
    """Of one text, without its first `skipped` tokens."""
    kept = states[skipped:]
    match mode:
        case "first" | "last":
            return kept[0 if mode == "first" else -1].float()
        case "max":
            return kept.amax(0).float()
        case "weighted_mean":
            weights = torch.arange(skipped + 1, len(states) + 1, device=states.device).float()
            return weights @ kept.float() / weights.sum()
        case "root_mean":
            return kept.sum(0, dtype=torch.float32) / len(kept) ** 0.5
    return kept.mean(0, dtype=torch.float32)


def pool_each(mode: str, texts: Sequence[Tensor], skipped: int) -> Tensor:
    if mode == "mean" and not skipped and not texts[0].is_cpu:  # a kernel for each text would cost more than the model
        lengths = send(np.array([text.shape[0] for text in texts]), texts[0].device)
        return torch.segment_reduce(torch.cat(list(texts)).float(), "mean", lengths=lengths, unsafe=True)
    return torch.stack([pool(mode, text, skipped) for text in texts])


class Pooler:
    def __init__(self, checkpoint: Checkpoint, recipe: Recipe, width: int, prompted: int, device: torch.device) -> None:
        """`prompted` is how many tokens come before the text itself."""
        self.modes, self.skipped = recipe.pooling, prompted if recipe.prompt and not recipe.pools_prompt else 0
        self.first_only = list(self.modes) == ["first"] and not self.skipped
        self.width = width * len(self.modes)
        self.steps: list[Callable[[Tensor], Tensor]] = []
        for module in recipe.modules:
            self.steps.append(_dense(checkpoint, module, device) if module["type"] == "Dense" else F.normalize)
            self.width = module.get("out_features", self.width)

    def __call__(self, texts: Sequence[Tensor]) -> Tensor:
        rows = torch.cat([pool_each(mode, texts, self.skipped) for mode in self.modes], 1)
        for step in self.steps:
            rows = step(rows)
        return rows


def _dense(checkpoint: Checkpoint, module: dict[str, Any], device: torch.device) -> Callable[[Tensor], Tensor]:
    file, named = checkpoint.weights_of(module["path"]), module.get("activation_function", "torch.nn.Tanh")
    activation = getattr(nn, named.rpartition(".")[2], None)
    if not named.startswith("torch.") or activation is None or module.get("use_residual"):
        raise LongstoryError(f"The model {checkpoint.name!r} has an unusual Dense module. Choose another.")
    weights = {name: weight.float().to(device) for name, weight in load_state_dict(str(file)).items()}
    linear = partial(F.linear, weight=weights["linear.weight"], bias=weights.get("linear.bias"))
    return lambda rows: activation()(linear(rows))
