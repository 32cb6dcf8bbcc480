"""No shortening at all."""

from dataclasses import dataclass

from longstory.shorten.document import Shortened
from longstory.shorten.ruler import Measured
from longstory.shorten.strategy import Strategy, whole


@dataclass(kw_only=True, repr=False, eq=False)
class Full(Strategy):
    """Keeps everything, so that the model reads as much as it takes."""

    @property
    def budgeted(self) -> bool:
        return False

    def reduce(self, documents: list[Measured]) -> list[Shortened]:
        return [whole(document) for document in documents]
