"""Reading until sure: a budget that is spent across documents, on those that need it."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from longstory.shorten.full import Full


@dataclass(kw_only=True, repr=False, eq=False)
class UntilSure(Full):
    """Has a `mix` classifier read the words, then passages, the most promising first, until its answer is settled."""

    within_budget: bool = False
    """Spend the study's budget, as a mean over documents. Otherwise it reads as little as holds the score."""
    loss: Annotated[float, Field(ge=0, le=1)] = 0.003
    """Without a budget: the share of documents that it may expect to get wrong for not reading everything."""

    @property
    def budgeted(self) -> bool:
        return self.within_budget

    def stopping(self) -> dict[str, Any]:
        return {"loss": self.loss, "budget": self.budget if self.within_budget else None}
