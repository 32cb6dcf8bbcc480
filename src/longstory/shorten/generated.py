"""Generated summaries, as the store keeps them."""

import time
from functools import cache
from pathlib import Path
from typing import Any

from longstory.cache.keys import name
from longstory.cache.store import TextStore
lazy from longstory.neural.checkpoint import Checkpoint
lazy from longstory.neural.generate import Summarizer


def summary_store(stores: Path, card: dict[str, Any], writing: dict[str, Any]) -> TextStore:
    """`writing` holds the summarizer's settings. It is loaded only once there is a text to summarize."""
    load = cache(lambda: Summarizer(Checkpoint.of(card), **writing))

    def generate(texts: list[str]) -> dict[str, Any]:
        summarizer, started = load(), time.perf_counter()
        summaries = summarizer.summarize(texts)
        seconds = [(time.perf_counter() - started) / len(texts)] * len(texts)
        return {"summary": summaries.texts, "overflowed": summaries.overflowed, "seconds": seconds}

    weights = card.get("checksum") or [card["name"], card["revision"]]
    return TextStore(stores / name("summaries", [weights, writing], __name__), generate, at_once=128)
