"""Working through texts in batches of like size, so that memory does not depend on their length."""

from collections.abc import Collection, Iterator

FOR_A_TOKENIZER = 1_000_000  # characters; its own records take some 50 bytes for each


def batches(texts: Collection[str], characters: int = 8_000_000, *, overhead: int = 0) -> Iterator[slice]:
    """Neighbouring texts with about so many characters in all, each counting `overhead` more than it has."""
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text) + overhead
        if size >= characters or stop == len(texts):
            yield slice(start, stop)
            start, size = stop, 0
