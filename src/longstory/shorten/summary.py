"""What all summary strategies share: a summary keeps its own length, unless it must fit the budget."""

from dataclasses import dataclass, replace

from longstory.shorten.document import Shortened
from longstory.shorten.position import Position
from longstory.shorten.ruler import Measured
from longstory.shorten.strategy import Strategy, whole


@dataclass(kw_only=True, repr=False, eq=False)
class Summary(Strategy):
    within_budget: bool = False
    """Cut summaries to the budget, and leave a document that fits as it is, as other strategies do."""

    @property
    def budgeted(self) -> bool:
        return self.within_budget


@dataclass(kw_only=True, repr=False, eq=False)
class WrittenSummary(Summary):
    """A summary that is a text of its own, not spans of the source."""

    def write(self, documents: list[Measured]) -> list[str]:
        raise NotImplementedError

    def reduce(self, documents: list[Measured]) -> list[Shortened]:
        wanted = [d for d in documents if not self.within_budget or d.length > self.budget]
        summaries = self.measure(self.write(wanted))
        if self.within_budget:
            cut = Position(budget=self.budget).reduce(summaries)
        else:
            cut = [whole(summary) for summary in summaries]
        written = dict(zip(wanted, cut, strict=True))
        return [replace(written[d], spans=None) if d in written else whole(d) for d in documents]
