"""Encode one shard of all the texts that a model will meet in a study: those that the store lacks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from longstory.classify.vectors import Vectorizer
from longstory.files import read_json, write_json
from longstory.progress import log
from longstory.steps.tables import read_column, shortened_texts
from longstory.store import TextStore


def encode(output: Path, *, uses: list[dict[str, Path]], model: Path, shard: int, shards: int, **encoding: Any) -> None:
    def texts() -> Iterator[str]:
        for use in uses:
            for _, shortened in shortened_texts(read_column(use["corpus"], "text"), use["shortened"]):
                yield from shortened

    vectorizer = Vectorizer(read_json(model), **encoding)
    counts = TextStore(output.parent).fill(texts(), vectorizer, shard=shard, shards=shards, at_once=1024, what="texts")
    log.info(f"encoded {counts['new']:,} texts, and saved {counts['wanted'] - counts['new']:,} encodings")
    write_json(counts, output)
