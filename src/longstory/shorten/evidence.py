"""Evidence: a cheap model reads the whole document, and the passages that sway it are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from longstory.characters import Spans
from longstory.learners.bag import Bag
from longstory.learners.examples import Examples
from longstory.learners.words import WordModel
from longstory.shorten.document import Document
from longstory.shorten.ruler import Measured
from longstory.shorten.sentences import Sentences
from longstory.shorten.strategy import Strategy


@dataclass(kw_only=True, repr=False, eq=False)
class Evidence(Strategy):
    """Keeps the passages that most support the class that a linear model on words predicts."""

    passage: int = 40
    nb: float = 0
    contrary: float = 0
    head: float = 0
    position: float = 0

    learns: ClassVar[bool] = True

    def learn(self, documents: Sequence[Document], labels: NDArray[Any]) -> None:
        bag = Bag.of(document.text for document in documents)
        examples, _ = Examples.of(bag, labels, np.zeros(len(labels), bool), np.arange(len(labels)), True)
        self.model_ = WordModel.fit(bag, examples, self.nb)

    def select(self, document: Measured, budget: int) -> Spans:
        sentences = Sentences(document, self.passage)
        found, owners = sentences.terms()
        columns = self.model_.columns(found)
        owners, columns = owners[columns >= 0], columns[columns >= 0]
        _, inverse, counts = np.unique(columns, return_inverse=True, return_counts=True)
        values = (1 + np.log(counts[inverse])) * self.model_.scale[columns]
        share = values / counts[inverse] / (np.sqrt((values**2 / counts[inverse]).sum()) or 1)
        votes = self.model_.linear.weights[columns] * share[:, None]
        p = softmax(votes.sum(axis=0) + self.model_.linear.bias)
        costs = np.diff(document.before[sentences.edges])
        first, *rest = np.argsort(-p)
        second = rest[0] if rest else first

        def order(c):
            s = np.bincount(owners, votes[:, c], len(sentences)) / (costs + 4)
            s = s + self.position * s.std() * (1 - np.linspace(0, 1, len(s)))
            return np.argsort(-s, kind="stable")

        o = order(first)
        when = np.empty(len(o))
        when[o] = np.cumsum(costs[o]) - costs[o] / 2
        if self.contrary:
            o = order(second)
            when[o] = np.minimum(
                when[o], (np.cumsum(costs[o]) - costs[o] / 2) * (p[first] / p[second]) ** self.contrary
            )
        if self.head:
            when[np.cumsum(costs) - costs / 2 < self.head * budget] = -1
        return sentences.keep(np.argsort(when, kind="stable"), budget)
