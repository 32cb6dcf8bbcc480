"""The corpus's own summaries."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from longstory.characters import Spans
from longstory.errors import LongstoryError
from longstory.shorten.document import Shortened
from longstory.shorten.ruler import Measured
from longstory.shorten.selection import Selection
from longstory.shorten.strategy import kept
from longstory.shorten.summary import Summary, WrittenSummary


@dataclass(kw_only=True, repr=False, eq=False)
class GoldExtractive(Summary):
    """Keeps the passages that the corpus marks as its extractive summary."""

    portable: ClassVar[bool] = False

    def reduce(self, documents: list[Measured]) -> list[Shortened]:
        extracts = _gold(documents, "extract")
        return super().reduce(documents) if self.within_budget else list(kept(documents, extracts))

    def select(self, document: Measured, budget: int) -> Spans:
        selection = Selection(document, budget)
        for start, end in _gold([document], "extract")[0]:
            first = np.searchsorted(document.words[:, 1], start, "right")
            if not selection.take(int(first), int(np.searchsorted(document.words[:, 0], end))):
                break
        return selection.spans()


@dataclass(kw_only=True, repr=False, eq=False)
class GoldAbstractive(WrittenSummary):
    """Puts the corpus's abstractive summary in the document's place."""

    portable: ClassVar[bool] = False

    def write(self, documents: list[Measured]) -> list[str]:
        return _gold(documents, "summary")


def _gold(documents: list[Measured], column: str) -> list[Any]:
    values = [getattr(document, column) for document in documents]
    lacking = [d.id for d, value in zip(documents, values, strict=True) if value is None or not len(value)]
    if lacking and len(lacking) == len(documents):
        raise LongstoryError(
            f"A gold strategy needs a gold {column} of each document, and this corpus has none.\n"
            f"Name its column with `{column}:` in the dataset, or take the strategy out."
        )
    if lacking:
        raise LongstoryError(
            f"{len(lacking):,} documents have no gold {column}, the first being {lacking[0]!r}.\n"
            "Fill them in or remove them, or take the gold strategy out."
        )
    return values
