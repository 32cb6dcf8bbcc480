"""Generate one shard's summaries: those that the store lacks."""

from pathlib import Path
from typing import Any

from longstory.cache.receipts import BY_TEXT
from longstory.files import read_json
from longstory.parquet import read_column
from longstory.shorten.generated import summary_store


def summarize(*, documents: Path, card: Path, writing: dict[str, Any], shard: str, summaries: Path) -> list[Path]:
    store = summary_store(BY_TEXT, read_json(card), writing)
    return store.index(lambda: [read_column(documents, "text")], shard, summaries)
