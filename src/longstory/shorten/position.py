"""Fixed positions: the truncation strategies of Mutasodirin and Prasojo 2021."""

from bisect import bisect_left
from dataclasses import dataclass

from pydantic import NonNegativeFloat

from longstory.characters import Spans
from longstory.shorten.ends import Ends
from longstory.shorten.ruler import Measured
from longstory.shorten.selection import Selection
from longstory.shorten.strategy import Strategy


@dataclass(kw_only=True, repr=False, eq=False)
class Position(Strategy):
    """Keeps the head, middle and tail of a document, in given shares of the budget. With none given, the head."""

    head: NonNegativeFloat = 0
    """The head's share."""
    middle: NonNegativeFloat = 0
    """The middle's share."""
    tail: NonNegativeFloat = 0
    """The tail's share."""

    def ends(self) -> Ends | None:
        if self.middle or type(self).select is not Position.select:
            return None
        return Ends(bool(self.head or not self.tail), bool(self.tail), self.budget, self.unit)

    def select(self, document: Measured, budget: int) -> Spans:
        selection = Selection(document, budget)
        if not (self.middle or self.tail):
            selection.fill()
            return selection.spans()

        # What one part cannot spend, because words cost whole tokens, passes to the next.
        shares = self.head + self.middle + self.tail
        if self.head:
            selection.take_head(int(budget * self.head / shares + 0.5))
        first = budget - selection.left
        selection.take_tail(int(selection.left * self.tail / (self.middle + self.tail) + 1e-9))
        if self.middle:
            size, total = selection.left, selection.before[-1]
            # The centre gives way where it would run into the head or the tail.
            start = max(first, min(total // 2 - size // 2, total - (budget - first)))
            selection.take(bisect_left(selection.before, start), len(selection))
        return selection.spans()
