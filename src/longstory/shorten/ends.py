"""Measuring only the ends of a long document, for a strategy that keeps nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from longstory.characters import word_spans
from longstory.shorten.document import Document
from longstory.shorten.ruler import Measured, Ruler

CHARACTERS = {"tokens": 7, "words": 10}  # well over the usual, so that an end nearly always holds the budget


@dataclass(frozen=True)
class Ends:
    head: bool
    tail: bool
    budget: int
    unit: str

    def gap(self, text: str) -> tuple[int, int]:
        """What need not be read: from a space or the start, to a space or the end. It may be empty."""
        size = self.budget * CHARACTERS[self.unit]
        start = text.find(" ", size) if self.head else 0
        stop = text.rfind(" ", 0, max(len(text) - size, 0)) if self.tail else len(text)
        return (start, stop) if 0 <= start < stop else (0, 0)

    def share_read(self, texts: Sequence[str]) -> float:
        return 1 - sum(stop - start for start, stop in map(self.gap, texts)) / max(sum(map(len, texts)), 1)

    def measure(self, ruler: Ruler, documents: Sequence[Document]) -> list[Measured]:
        """A long document gets the words of its ends alone, unless they turn out too few for the budget."""
        fresh = [each for each in documents if not isinstance(each, Measured) and each.word_spans is None]
        gaps = {each: gap for each in fresh if (gap := self.gap(each.text))[1]}
        texts = [each.text[:start] + each.text[stop:] for each, (start, stop) in gaps.items()]
        ends = ruler.tokens.ends(texts) if ruler.tokens else [None] * len(texts)
        abridged = [
            replace(each, word_spans=_across(word_spans(text), *gap))
            for (each, gap), text in zip(gaps.items(), texts, strict=True)
        ]
        ends = [own if own is None else _across(own, *gap) for own, gap in zip(ends, gaps.values(), strict=True)]
        measured = zip(gaps, ruler.attach(abridged, ends), strict=True)
        enough = {each: own for each, own in measured if self._suffice(own, gaps[each][0])}
        return ruler.measure([enough.get(each, each) for each in documents])

    def _suffice(self, document: Measured, gap: int) -> bool:
        """Without the words beside the gap, whose tokens may differ, or those that may be passed over as too dear."""
        costs, seam = np.diff(document.before), int(document.words[:, 0].searchsorted(gap))
        costs[2 * costs > self.budget] = 0
        sides = [costs[: max(seam - 1, 0)]] * self.head + [costs[seam + 1 :]] * self.tail
        return all(side.sum() > self.budget for side in sides)


def _across(places: Any, start: int, stop: int) -> Any:
    """From a text without the gap to the whole."""
    return places + (places > start) * np.int32(stop - start)
