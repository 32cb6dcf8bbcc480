"""Extractive summaries, made without labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from longstory.characters import Spans
from longstory.shorten.ruler import Measured
from longstory.shorten.sentences import Sentences
from longstory.shorten.strategy import Strategy

DAMPING, ROUNDS = 0.85, 30


@dataclass(kw_only=True, repr=False, eq=False)
class Extractive(Strategy):
    """Keeps the sentences most like the rest of the document, in its order."""

    method: Literal["centrality", "textrank"] = "centrality"
    """A sentence's summed TF-IDF cosine with the others, or PageRank over those cosines."""
    redundancy: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How much it counts against a sentence to be like one already kept."""

    def select(self, document: Measured, budget: int) -> Spans:
        sentences = Sentences(document)
        cosines = Cosines(sentences)
        centrality = cosines.times(np.ones(len(sentences)))
        scores = centrality if self.method == "centrality" else _textrank(cosines, centrality)
        return sentences.keep(self._without_repeats(scores, cosines), budget)

    def _without_repeats(self, scores: NDArray[np.float64], cosines: Cosines) -> Iterator[int]:
        """Maximal marginal relevance (Carbonell and Goldstein 1998)."""
        relevance = (1 - self.redundancy) * scores / max(scores.max(initial=0), 1e-12)
        likeness = np.zeros(len(scores))
        for _ in scores:
            yield (best := int((relevance - self.redundancy * likeness).round(9).argmax()))
            relevance[best] = -np.inf
            likeness = np.maximum(likeness, cosines.times(np.arange(len(scores)) == best))


class Cosines:
    """Between a document's sentences, with document frequencies counted over those sentences.

    The matrix is never formed, so time is linear in the document's length.
    """

    def __init__(self, sentences: Sentences) -> None:
        found, owners = sentences.terms()
        numbers, distinct = pd.factorize(np.array(found, object))
        cells, counts = np.unique(owners * len(distinct) + numbers, return_counts=True)
        self.sentence, self.term = np.divmod(cells, max(len(distinct), 1))
        weights = (1 + np.log(counts)) * np.log((1 + len(sentences)) / np.bincount(self.term))[self.term]
        self.weights = weights / np.sqrt(np.bincount(self.sentence, weights**2))[self.sentence]

    def times(self, vector: NDArray[np.floating | np.bool_]) -> NDArray[np.float64]:
        """The product with the matrix, whose diagonal is zero."""
        own = self.weights * vector[self.sentence]
        others = np.bincount(self.term, own)[self.term] - own
        return np.bincount(self.sentence, self.weights * others, len(vector)).astype(float)


def _textrank(cosines: Cosines, degree: NDArray[np.float64]) -> NDArray[np.float64]:
    """Mihalcea and Tarau 2004."""
    rank = np.ones(len(degree))
    for _ in range(ROUNDS):
        rank = 1 - DAMPING + DAMPING * cosines.times(np.where(degree > 0, rank / degree.clip(min=1e-12), 0))
    return rank
