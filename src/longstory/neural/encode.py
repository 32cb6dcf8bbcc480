"""A frozen model's vector for each text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import AutoModel
from transformers.modeling_utils import load_state_dict

from longstory.batching import batches
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import Precision, choose_device, dtype_of, kind_of
from longstory.neural.forward import can_pack, forward_pass, packed_for
from longstory.neural.onednn import pack_linears, trails_mkl
from longstory.neural.passes import TOKENS_TO_READ, Passes
from longstory.neural.pooling import Pooler
from longstory.neural.recipe import Recipe
from longstory.neural.tokens import Tokenizer, Tokens

CHARACTERS_AHEAD = 400_000  # are tokenized while a GPU reads as many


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
        # MKL sums a few rows in another order, so a first token's vector would depend on the texts beside it.
        on_mkl = precision == "fp32" and trails_mkl() and not self.pool.first_only
        if packed and not (recipe.int8 or on_mkl):
            pack_linears(model)
        self.forward = forward_pass(model, self.tokenizer, precision)
        if recipe.int8:
            packed_for("int8", checkpoint, self.forward).round_to_int8()
        self.layers = recipe.layers or [self.forward.depth]
        self.passes = Passes(TOKENS_TO_READ[kind_of(self.device)])

    def encode(self, texts: Sequence[str]) -> Encoded:
        """One vector a text, from as much of its start as the model takes."""
        return self._encode(texts, lambda lot: (self.tokenizer.truncate(lot), np.ones(len(lot), np.int64)))

    def encode_chunks(self, texts: Sequence[str]) -> Encoded:
        """One vector for each consecutive chunk that fills the model, and for the remainder."""
        return self._encode(texts, self.tokenizer.chunk)

    def _encode(self, texts: Sequence[str], tokenize: Callable[[list[str]], tuple[Tokens, np.ndarray]]) -> Encoded:
        def read(tokens: Tokens, chunks: np.ndarray) -> tuple[np.ndarray, ...]:
            firsts = chunks.cumsum() - chunks
            return self._vectors(tokens), np.add.reduceat(tokens.counts, firsts), tokens.cut[firsts], chunks

        texts = list(texts)
        if self.device.type == "cpu" or not texts:
            return Encoded(*read(*tokenize(texts)))
        with ThreadPoolExecutor(1) as ahead:
            lots = ahead.map(tokenize, [texts[lot] for lot in batches(texts, CHARACTERS_AHEAD)])
            return Encoded(*map(np.concatenate, zip(*starmap(read, lots), strict=True)))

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
