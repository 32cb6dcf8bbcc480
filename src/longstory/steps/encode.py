"""Encode one shard of a strategy's texts: those that the store lacks."""

from pathlib import Path
from typing import Any

from longstory.cache.receipts import BY_TEXT
from longstory.classify.usage import recipe_for
from longstory.classify.vectors import Vectorizer
from longstory.files import read_json
from longstory.parquet import read_column
from longstory.steps.handover import shortened_texts


def encode(
    *, documents: Path, shortened: Path, card: Path, encoding: dict[str, Any], limit: Any, shard: str, vectors: Path
) -> list[Path]:
    sources, model = read_column(documents, "text"), read_json(card)
    vectorizer = Vectorizer(model, recipe_for(model, encoding, **limit), encoding["chunked"], encoding["precision"])
    return vectorizer.store(BY_TEXT).index(
        lambda: (texts for _, texts in shortened_texts(sources, shortened)), shard, vectors
    )
