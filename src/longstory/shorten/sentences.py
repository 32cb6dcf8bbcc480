"""A document as sentences, and keeping the best of them."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from longstory.characters import Spans, sentence_starts, terms
from longstory.shorten.ruler import Measured
from longstory.shorten.selection import Selection

LONGEST = 40  # words


class Sentences:
    """A sentence of over `longest` words is cut into even pieces, so text without punctuation has them too."""

    def __init__(self, document: Measured, longest: int = LONGEST) -> None:
        self.document = document
        if longest not in document.passages:
            document.passages[longest] = _edges(document, longest)
        self.edges = document.passages[longest]
        """The number of each sentence's first word, and last the count of words."""

    def __len__(self) -> int:
        return len(self.edges) - 1

    def terms(self) -> tuple[list[str], NDArray[np.intp]]:
        """The document's terms, and the sentence of each."""
        found, starts = terms(self.document.text)
        return found, np.searchsorted(self.document.words[self.edges[1:-1], 0], starts, "right")

    def keep(self, best_first: Iterable[int], budget: int) -> Spans:
        """In the document's order. The last one taken is cut where the budget ends."""
        selection, edges = Selection(self.document, budget), self.edges.tolist()
        for sentence in best_first:
            if not selection.take(edges[sentence], edges[sentence + 1]):
                break
        return selection.spans()


def _edges(document: Measured, longest: int) -> NDArray[np.int32]:
    edges = sorted(
        {0, *document.words[:, 0].searchsorted(sentence_starts(document.text)).tolist(), len(document.words)}
    )
    firsts: list[int] = []
    for start, stop in pairwise(edges):
        pieces = -((start - stop) // longest)
        firsts += (start + piece * (stop - start) // pieces for piece in range(pieces))
    return np.array([*firsts, edges[-1]], np.int32)
