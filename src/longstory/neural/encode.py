"""A frozen model's vector for each text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import AutoModel
from transformers.modeling_utils import load_state_dict

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import Precision, choose_device, dtype_of, kind_of
from longstory.neural.forward import can_pack, forward_pass
from longstory.neural.onednn import pack_linears
from longstory.neural.passes import TOKENS_TO_READ, Passes
from longstory.neural.pooling import Pooler
from longstory.neural.recipe import Recipe
from longstory.neural.tokens import Tokenizer, Tokens


@dataclass(frozen=True, eq=False)
class Encoded:
    """`vectors` has a row for each chunk, in the texts' order. The other fields have one for each text."""

    vectors: np.ndarray
    tokens: np.ndarray  # that the model read, special ones included
    cut: np.ndarray  # by the model's own limit
    chunks: np.ndarray


class Encoder:
    """Gives each text the vector that `recipe` describes."""

    def __init__(self, checkpoint: Checkpoint, recipe: Recipe, *, precision: Precision) -> None:
        self.tokenizer, self.device = Tokenizer(checkpoint, recipe), choose_device()
        # Not every architecture runs on bf16 weights, so the stock pass casts as it goes.
        packed = can_pack(checkpoint.config())
        dtype = dtype_of(precision) if packed else torch.float32
        model = checkpoint.model(AutoModel, new=("pooler",), dtype=dtype).to(self.device)
        prompted = len(self.tokenizer.before) + self.tokenizer.prompted
        self.pool = Pooler(checkpoint, recipe, model.config.hidden_size, prompted, self.device)
        if packed:
            pack_linears(model)
        self.forward = forward_pass(model, self.tokenizer, precision)
        self.layers = recipe.layers or [self.forward.depth]
        self.passes = Passes(TOKENS_TO_READ[kind_of(self.device)])

    def encode(self, texts: Sequence[str]) -> Encoded:
        """One vector a text, from as much of its start as the model takes."""
        tokens = self.tokenizer.truncate(texts)
        return Encoded(self._vectors(tokens), tokens.counts, tokens.cut, np.ones(len(tokens), np.int64))

    def encode_chunks(self, texts: Sequence[str]) -> Encoded:
        """One vector for each consecutive chunk that fills the model, and for the remainder."""
        tokens, chunks = self.tokenizer.chunk(texts)
        read = np.add.reduceat(tokens.counts, chunks.cumsum() - chunks)
        return Encoded(self._vectors(tokens), read, np.zeros(len(chunks), bool), chunks)

    def _vectors(self, tokens: Tokens) -> np.ndarray:
        def read(texts: Tokens) -> torch.Tensor:
            return torch.hstack(
                [*map(self.pool, self.forward.states(texts, self.layers, first_only=self.pool.first_only))]
            )

        return self.passes.map(read, tokens, self.pool.width * len(self.layers))


def save_encoder(checkpoint: Checkpoint, recipe: Recipe, folder: Path) -> None:
    checkpoint.model(AutoModel, new=("pooler",)).save_pretrained(folder)
    checkpoint.tokenizer().save_pretrained(folder)
    for path in [module["path"] for module in recipe.modules if module["type"] == "Dense"]:
        (folder / path).mkdir(parents=True)
        save_file(load_state_dict(str(checkpoint.weights_of(path))), folder / path / "model.safetensors")
