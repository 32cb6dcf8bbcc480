"""Spending a budget on a document's words."""

from bisect import bisect_left, bisect_right

import numpy as np

from longstory.characters import Spans
from longstory.shorten.document import as_spans
from longstory.shorten.ruler import Measured


class Selection:
    """The words kept so far. It never exceeds its budget and never takes a word twice."""

    def __init__(self, document: Measured, budget: int) -> None:
        self.words = document.words
        # A word that the whole budget cannot pay for, such as a long address, is passed over.
        costs = np.diff(document.before)
        too_dear = costs > budget
        self.before: list[int] = [0, *np.cumsum(np.where(too_dear, 0, costs)).tolist()]
        self.left = budget
        self.taken = bytearray(too_dear.tobytes())
        self.runs: list[tuple[int, int]] = []
        """Ranges of word numbers, in the order that they will be read."""

    def __len__(self) -> int:
        return len(self.taken)

    def take(self, start: int, stop: int) -> bool:
        """Keep the words from `start` to `stop`, as far as the budget goes. False if it ran out first."""
        taken, before = self.taken, self.before
        while (start := taken.find(0, start, stop)) >= 0:
            end = taken.find(1, start, stop)
            end = min(stop, len(taken)) if end < 0 else end
            paid = bisect_right(before, before[start] + self.left, start, end + 1) - 1
            if paid > start:
                taken[start:paid] = b"\1" * (paid - start)
                self.left -= before[paid] - before[start]
                self.runs.append((start, paid))
            if paid < end:
                return False
            start = end
        return True

    def take_head(self, cost: int) -> None:
        self.take(0, bisect_right(self.before, cost) - 1)

    def take_tail(self, cost: int) -> None:
        self.take(bisect_left(self.before, self.before[-1] - cost), len(self))

    def take_around(self, word: int, neighbours: int) -> bool:
        """Keep a word with its neighbours, or with as many as are paid for. False if some were not."""
        start, stop = max(word - neighbours, 0), min(word + neighbours + 1, len(self.taken))
        if self.before[stop] - self.before[start] <= self.left:
            return self.take(start, stop)
        for reach in range(neighbours, -1, -1):
            window = range(max(word - reach, 0), min(word + reach + 1, len(self)))
            if sum(self.cost(i, i + 1) for i in window if not self.taken[i]) <= self.left:
                return self.take(window.start, window.stop) and reach == neighbours
        return False

    def fill(self) -> None:
        """Spend what is left on the first words not yet kept."""
        self.take(0, len(self))

    def cost(self, start: int, stop: int) -> int:
        return self.before[stop] - self.before[start]

    def spans(self, *, in_document_order: bool = True) -> Spans:
        """The characters kept. Words that follow each other keep the space between them."""
        merged: list[list[int]] = []
        for start, stop in sorted(self.runs) if in_document_order else self.runs:
            if merged and merged[-1][1] == start - 1:
                merged[-1][1] = stop - 1
            else:
                merged.append([start, stop - 1])
        return self.words[as_spans(merged), (0, 1)]
