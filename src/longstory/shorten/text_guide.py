"""Text Guide (Fiok et al. 2021): windows around the words that matter most."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product, repeat
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveInt

from longstory.characters import Spans, terms
from longstory.errors import LongstoryError
from longstory.shorten.document import Document
from longstory.shorten.proxy import best_by_proxy
from longstory.shorten.ruler import Measured
from longstory.shorten.selection import Selection
from longstory.shorten.shelf import bag_of
from longstory.shorten.strategy import Strategy
from longstory.shorten.word_list import Ranking, WordList, rank_words

Share = Annotated[float, Field(ge=0, le=1)]

TUNED: dict[str, tuple[Any, ...]] = {
    "neighbours": (1, 3, 7),
    "occurrences": (1, "all"),
    "head": (0.1, 0.4),
    "tail": (0.0, 0.3),
}


@dataclass(kw_only=True, repr=False, eq=False)
class TextGuide(Strategy):
    """Keeps the head, then goes down a list of important words, keeping each with its neighbours."""

    size: PositiveInt = 4000
    """How many words, those of highest mutual information, the list holds."""
    ranking: Ranking = "xgboost"
    """What puts the list in order."""
    occurrences: PositiveInt | Literal["all"] = 1
    """How many of a word's first occurrences get a window."""
    neighbours: NonNegativeInt = 3
    """Words kept on each side of an important one."""
    head: Share = 0.1
    """The share of the budget kept from the start."""
    tail: Share = 0.0
    """The share of the budget kept from the end."""
    threshold: Annotated[float, Field(ge=1)] = 1.0
    """A document up to this many times the budget gets plain head truncation."""
    order: Literal["importance", "document"] = "importance"
    """The order in which the windows stand."""
    tune: bool = False
    """Choose `neighbours`, `occurrences`, `head` and `tail` on the training documents, by a cheap proxy."""
    seed: NonNegativeInt = 0
    """For the random ranking and SHAP's samples."""

    learns: ClassVar[bool] = True
    cross_fits: ClassVar[bool] = False  # the paper shortens training documents with their own list

    owners_ = None  # type: Any

    def check(self) -> None:
        if self.head + self.tail > 1:
            raise LongstoryError("Text Guide's head and tail are shares of the budget: together, at most 1.")

    def learn(self, documents: Sequence[Document], labels: NDArray[Any]) -> None:
        self._listed = self._rank(documents, labels)
        self._follow(self._listed.words)
        self.owners_ = self._listed.owners
        if self.tune:
            settings = [{}, *(dict(zip(TUNED, values, strict=True)) for values in product(*TUNED.values()))]

            def candidates(documents: Sequence[Document], labels: NDArray[Any]) -> list[Self]:
                words = self._rank(documents, labels).words
                return [replace(self, **setting)._follow(words) for setting in settings]

            self.chosen_: dict[str, Any] = settings[best_by_proxy(candidates, self.measure(documents), labels)]

    def _rank(self, documents: Sequence[Document], labels: NDArray[Any]) -> WordList:
        return rank_words(bag_of(documents), labels, size=self.size, ranking=self.ranking, seed=self.seed)

    def important_words(self) -> dict[str, float]:
        return dict(zip(self._listed.words, self._listed.importance.tolist(), strict=True))

    def _follow(self, words: Sequence[str]) -> Self:
        self.ranks_ = {word: rank for rank, word in enumerate(words)}
        self.chosen_ = {}
        return self

    def select(self, document: Measured, budget: int) -> Spans:
        selection = Selection(document, budget)
        if document.length <= round(self.threshold * self.budget, 6):
            selection.fill()
            return selection.spans()

        settings = replace(self, **self.chosen_) if self.chosen_ else self
        selection.take_head(int(settings.head * budget + 1e-9))
        heads = len(selection.runs)
        selection.take_tail(int(settings.tail * budget + 1e-9))
        tail = selection.runs[heads:]
        del selection.runs[heads:]
        for word in self._hits(document, settings.occurrences):
            if not selection.take_around(word, settings.neighbours):
                break
        selection.fill()
        selection.runs += tail
        return selection.spans(in_document_order=self.order == "document")

    def _hits(self, document: Measured, occurrences: int | Literal["all"]) -> list[int]:
        """Where the listed words stand in the document, most important first."""
        found, starts = terms(document.text)
        ranks = np.fromiter(map(self.ranks_.get, found, repeat(-1)), np.int32, len(found))
        hits = np.argsort(ranks, kind="stable")[np.count_nonzero(ranks < 0) :]
        if occurrences != "all":
            hits = hits[np.arange(len(hits)) - np.searchsorted(ranks[hits], ranks[hits]) < occurrences]
        if self.owners_ is not None and len(hits):
            hits = hits[
                _in_turns(self.owners_[ranks[hits]], 1 / (ranks[hits] + 10) / np.bincount(ranks[hits])[ranks[hits]])
            ]
        return np.searchsorted(document.words[:, 1], starts[hits], "right").tolist()


def _in_turns(owners: NDArray[np.intp], weights: NDArray[np.float64]) -> NDArray[np.intp]:
    """An order of hits in which each label's come as often as that label is likely, by the weight of its words."""
    order, likelihood = owners.argsort(kind="stable"), np.bincount(owners, weights)
    turns = (np.arange(len(owners)) - owners[order].searchsorted(owners[order]))[order.argsort()]
    return np.argsort((turns + 0.5) / likelihood[owners], kind="stable")
