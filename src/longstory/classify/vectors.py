"""Texts to rows of vectors, as the store keeps them."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from longstory.cache.keys import name
from longstory.cache.store import TextStore
from longstory.neural.recipe import Recipe
from longstory.progress import share_out
lazy from longstory.neural.checkpoint import Checkpoint
lazy from longstory.neural.device import device_name
lazy from longstory.neural.encode import Encoder, save_encoder


@dataclass
class Vectorizer:
    """Loads torch and the model only once there is a text to encode."""

    card: dict[str, Any]
    recipe: Recipe
    precision: Literal["fp32", "bf16"]
    stores: Path | None
    """Where vectors are kept from one use to the next."""
    chunked: bool = False

    @cached_property
    def encoder(self) -> Encoder:
        encoder = Encoder(Checkpoint.of(self.card), self.recipe, precision=self.precision)
        encoder.encode(["A first pass is slow, and would count against whichever texts came first."])
        return encoder

    @cached_property
    def store(self) -> TextStore:
        assert self.stores
        weights = self.card.get("checksum") or [self.card["name"], self.card["revision"]]
        depends_on = [weights, asdict(self.recipe), self.chunked, self.precision]
        return TextStore(self.stores / name("vectors", depends_on, __name__), self)

    def table(self, texts: Sequence[str]) -> pa.Table:
        if self.stores:
            return self.store.get(texts)
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        return pa.table(self(list(places))).take([places[text] for text in texts])

    def save(self, folder: Path) -> None:
        save_encoder(Checkpoint.of(self.card), self.recipe, folder)

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        encoder, started = self.encoder, time.perf_counter()
        encoded = encoder.encode_chunks(texts) if self.chunked else encoder.encode(texts)
        kept = np.float16 if self.recipe.layers else np.float32  # several layers of every passage take much room
        ends = np.cumsum([0, *encoded.chunks]) * encoded.vectors.shape[1]
        return {
            "vectors": pa.LargeListArray.from_arrays(
                ends, encoded.vectors.ravel().clip(np.finfo(kept).min, np.finfo(kept).max).astype(kept)
            ),
            "chunks": encoded.chunks,
            "tokens": encoded.tokens,
            "cut": encoded.cut,
            "seconds": share_out(time.perf_counter() - started, encoded.tokens),
            "device": [device_name(encoder.device)] * len(texts),
        }
