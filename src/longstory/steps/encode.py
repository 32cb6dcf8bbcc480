"""Encode one shard of all the texts that a model will meet in a study: those that the store lacks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from longstory.classify.vectors import Vectorizer
from longstory.files import read_json, write_json
from longstory.progress import log
from longstory.steps.tables import read_column, shortened_texts


def encode(output: Path, *, uses: list[dict[str, Path]], model: Path, shard: int, shards: int, **encoding: Any) -> None:
    def versions() -> Iterator[list[str]]:
        for use in uses:
            for _, texts in shortened_texts(read_column(use["corpus"], "text"), use["shortened"]):
                yield texts

    counts = Vectorizer(read_json(model), **encoding).fill(output.parent, versions, shard=shard, shards=shards)
    log.info(f"encoded {counts['new']:,} texts, and saved {counts['wanted'] - counts['new']:,} encodings")
    write_json(counts, output)
