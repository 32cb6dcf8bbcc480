"""Encode one shard of a strategy's texts: those that the store lacks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from longstory.cache.receipts import BY_TEXT
from longstory.classify.passages import passages_of
from longstory.classify.usage import recipe_for
from longstory.classify.vectors import Vectorizer
from longstory.files import read_json
from longstory.parquet import read_column
from longstory.steps.handover import shortened_texts


def encode(
    *, documents: Path, shortened: Path, card: Path, encoding: dict[str, Any], limit: Any, shard: str, vectors: Path
) -> list[Path]:
    sources, model = read_column(documents, "text"), read_json(card)
    recipe = recipe_for(model, encoding, **limit)

    def versions() -> Iterator[list[str]]:
        for _, kept in shortened_texts(sources, shortened):
            texts = [each.text for each in kept]
            yield passages_of(texts, encoding)[0] if recipe.layers else texts

    return Vectorizer(model, recipe, encoding["precision"], BY_TEXT, encoding["chunked"]).store.index(
        versions, shard, vectors
    )
