"""How a model is trained, and how it writes. A study's settings take their keys and defaults from here."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

WARM_UP = 0.1


@dataclass(frozen=True)
class Training:
    """The defaults are those of Mutasodirin and Prasojo 2021. `dropout` replaces all of the model's rates."""

    epochs: int = 5
    learning_rate: float = 2e-5
    batch_size: int = 16
    dropout: float | None = None
    weight_decay: float = 0.0
    schedule: Literal["constant", "linear"] = "constant"
    max_grad_norm: float = 1.0
    cuda_graphs: bool = False
    trained_layers: int | None = None

    def rate(self, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0."""
        if self.schedule == "constant":
            return self.learning_rate
        warm = math.ceil(WARM_UP * steps)
        return self.learning_rate * (step / warm if step < warm else (steps - step) / (steps - warm))


def _within(default: float | None, **bounds: float) -> Any:
    return field(default=default, metadata=bounds)


@dataclass(frozen=True, kw_only=True)
class Generation:
    """transformers' generation settings, with what it assumes where neither the caller nor the checkpoint says."""

    do_sample: bool = False
    num_beams: int = _within(1, gt=0)
    top_k: int = _within(50, ge=0)
    top_p: float = _within(1.0, gt=0, le=1)
    temperature: float = _within(1.0, gt=0)
    min_length: int = _within(0, ge=0)
    max_length: int = _within(20, gt=0)
    min_new_tokens: int | None = _within(None, ge=0)
    max_new_tokens: int | None = _within(None, gt=0)
    length_penalty: float = 1.0
    early_stopping: bool | Literal["never"] = False
    repetition_penalty: float = _within(1.0, gt=0)
    no_repeat_ngram_size: int = _within(0, ge=0)
    use_cache: bool = True
