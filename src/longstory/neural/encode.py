"""A frozen model's vector for each text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from transformers import AutoModel

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import Precision, choose_device, dtype_of
from longstory.neural.forward import Pooling, can_pack, forward_pass
from longstory.neural.onednn import pack_linears
from longstory.neural.passes import TOKENS_TO_READ, Passes
from longstory.neural.tokens import Tokenizer, Tokens


@dataclass(frozen=True, eq=False)
class Encoded:
    """`vectors` has a row for each chunk, in the texts' order. The other fields have one for each text."""

    vectors: np.ndarray
    tokens: np.ndarray  # that the model read, special ones included
    cut: np.ndarray  # by the model's own limit
    chunks: np.ndarray


class Encoder:
    """Gives the last hidden state of a text's first token, or the mean over its tokens."""

    def __init__(self, checkpoint: Checkpoint, *, pooling: Pooling, precision: Precision) -> None:
        self.pooling, self.device = pooling, choose_device()
        self.tokenizer = Tokenizer(checkpoint)
        # Not every architecture runs on bf16 weights, so the stock pass casts as it goes.
        packed = can_pack(checkpoint.config())
        dtype = dtype_of(precision) if packed else torch.float32
        model = checkpoint.model(AutoModel, new=("pooler",), dtype=dtype).to(self.device)
        self.width = model.config.hidden_size
        if packed:
            pack_linears(model)
        self.forward = forward_pass(model, self.tokenizer, precision)
        self.passes = Passes(TOKENS_TO_READ[self.device.type])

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
        return self.passes.map(partial(self.forward.vectors, pooling=self.pooling), tokens, self.width)
