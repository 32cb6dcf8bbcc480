"""Generate one shard's summaries: those that the store lacks."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from longstory.files import read_json, write_json
from longstory.shorten.abstractive import Abstractive
from longstory.steps.tables import read_column
from longstory.store import TextStore


def summarize(
    output: Path, *, uses: list[dict[str, Path]], model: Path, parameters: dict[str, Any], shard: int, shards: int
) -> None:
    def generate(texts: list[str]) -> dict[str, Any]:
        from longstory.neural.checkpoint import Checkpoint

        checkpoint = Checkpoint.of(read_json(model))
        summarizer = Abstractive(model=checkpoint.name, revision=checkpoint.revision, **parameters).summarizer()
        started = time.perf_counter()
        summaries = summarizer.summarize(texts)
        seconds = [(time.perf_counter() - started) / len(texts)] * len(texts)
        return {"summary": summaries.texts, "overflowed": summaries.overflowed, "seconds": seconds}

    def corpora() -> Iterator[list[str]]:
        return (read_column(use["corpus"], "text") for use in uses)

    store = TextStore(output.parent)
    write_json(store.fill(corpora, generate, shard=shard, shards=shards, at_once=128, what="documents"), output)
