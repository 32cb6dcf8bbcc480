"""Texts to rows of vectors, as the store keeps them."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from longstory.progress import share_out
from longstory.store import TextStore
lazy from longstory.neural.checkpoint import Checkpoint
lazy from longstory.neural.device import device_name
lazy from longstory.neural.encode import Encoder


@dataclass
class Vectorizer:
    """Loads torch and the model only once there is a text to encode."""

    model: dict[str, Any]
    pooling: Literal["first", "mean"]
    chunked: bool
    precision: Literal["fp32", "bf16"]

    @cached_property
    def encoder(self) -> Encoder:
        encoder = Encoder(Checkpoint.of(self.model), pooling=self.pooling, precision=self.precision)
        encoder.encode(["A first pass is slow, and would count against whichever texts came first."])
        return encoder

    def fill(self, folder: Path, versions: Callable[[], Iterable[Sequence[str]]], **shard: int) -> dict[str, int]:
        """Encode what the store in `folder` lacks."""
        return TextStore(folder).fill(versions, self, at_once=1024, what="texts encoded", **shard)

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        encoder, started = self.encoder, time.perf_counter()
        encoded = encoder.encode_chunks(texts) if self.chunked else encoder.encode(texts)
        ends = np.cumsum([0, *encoded.chunks]) * encoded.vectors.shape[1]
        return {
            "vectors": pa.LargeListArray.from_arrays(ends, encoded.vectors.ravel()),
            "chunks": encoded.chunks,
            "tokens": encoded.tokens,
            "cut": encoded.cut,
            "seconds": share_out(time.perf_counter() - started, encoded.tokens),
            "device": [device_name(encoder.device)] * len(texts),
        }
