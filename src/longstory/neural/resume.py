"""A training's state at the end of an epoch, kept on disk so that a killed job carries on from there."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from longstory.files import replacing
from longstory.neural.trainer import Trainer

SECONDS_BETWEEN_SAVES = 30


@dataclass
class History:
    """The epochs done, their dev scores, and the weights after the best of them."""

    epochs: int = 0
    scores: list[float] = field(default_factory=list)
    best: dict[str, torch.Tensor] = field(default_factory=dict)

    @property
    def best_epoch(self) -> int:
        """The earliest of the highest, an undefined score counting as the lowest; or else the last."""
        return int(np.nan_to_num(self.scores, nan=-np.inf).argmax()) + 1 if self.scores else self.epochs


class SavedState:
    """One file in `folder`. What a training with other `inputs` left there is ignored."""

    def __init__(self, folder: Path, inputs: list[object]) -> None:
        self.path, self.saved = folder / "training.safetensors", time.monotonic()
        digest = hashlib.sha256()
        for value in inputs:
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
        self.inputs = digest.hexdigest()

    def restore(self, trainer: Trainer) -> History:
        parts: dict[str, dict[str, torch.Tensor]] = {"weights": {}, "moments": {}, "best": {}}
        try:
            opened = safe_open(self.path, "pt")
        except (FileNotFoundError, SafetensorError):
            return History()
        with opened as file:
            facts = json.loads(file.metadata()["training"])
            if facts["inputs"] != self.inputs:
                return History()
            for key in file.offset_keys():
                part, name = key.split("/")
                parts[part][name] = file.get_tensor(key)
        trainer.set_weights(parts["weights"])
        trainer.set_moments(parts["moments"])
        trainer.passes.size = facts["tokens_at_once"]
        return History(facts["epochs"], facts["scores"], parts["best"])

    def save_if_due(self, trainer: Trainer, history: History) -> None:
        if time.monotonic() - self.saved < SECONDS_BETWEEN_SAVES:
            return
        parts = {"weights": trainer.copy_weights(), "moments": trainer.moments(), "best": history.best}
        tensors = {f"{part}/{name}": value for part, values in parts.items() for name, value in values.items()}
        facts = {
            "inputs": self.inputs,
            "epochs": history.epochs,
            "scores": history.scores,
            "tokens_at_once": trainer.passes.size,
        }
        with replacing(self.path) as draft:
            save_file(tensors, draft, {"training": json.dumps(facts)})
        self.saved = time.monotonic()
