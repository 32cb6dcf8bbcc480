"""Evidence: a cheap model reads the whole document, and the passages that sway it are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from longstory.characters import Spans
from longstory.learners.examples import Examples
from longstory.learners.words import WordModel
from longstory.shorten.document import Document
from longstory.shorten.ruler import Measured
from longstory.shorten.sentences import Sentences
from longstory.shorten.shelf import bag_of
from longstory.shorten.strategy import Strategy

HANDICAP = 4  # added to each passage's cost, so that a lone word does not outrank a phrase


@dataclass(kw_only=True, repr=False, eq=False)
class Evidence(Strategy):
    """Keeps the passages that most support the class that a linear model on words predicts."""

    passage: PositiveInt = 8
    """The most words in a passage. A longer sentence is cut into even pieces."""

    learns: ClassVar[bool] = True

    def learn(self, documents: Sequence[Document], labels: NDArray[Any]) -> None:
        examples, _ = Examples.without_dev(bag_of(documents), labels)
        self.model_ = WordModel.fit(examples, by_class=True)

    def select(self, document: Measured, budget: int) -> Spans:
        passages = Sentences(document, self.passage)
        found, owners = passages.terms()
        support = np.array([np.bincount(owners, own, len(passages)) for own in self.model_.support(found).T])
        worth = support / (np.diff(document.before[passages.edges]) + HANDICAP)
        # The likely classes take turns, each with its best passage that is left.
        return passages.keep(dict.fromkeys(np.argsort(-worth, kind="stable").T.ravel().tolist()), budget)
