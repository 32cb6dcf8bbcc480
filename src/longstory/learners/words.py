"""Logistic regression on TF-IDF."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from longstory.errors import LongstoryError
from longstory.learners.bag import Bag
from longstory.learners.examples import Examples, Probabilities
from longstory.learners.linear import Linear

MOST_WORDS = 100_000  # the commonest; the solver holds some twenty copies of words by classes


@dataclass(frozen=True)
class WordModel:
    vocabulary: NDArray[np.object_]
    scale: NDArray[np.float64]
    """Each word's inverse document frequency."""
    linear: Linear

    @classmethod
    def fit(cls, bag: Bag, examples: Examples, nb: float = 0) -> Self:
        if not len(bag.vocabulary):
            raise LongstoryError(
                "The texts hold no words to learn from. Check the text column and the budget."
            )
        documents = np.bincount(bag.counts.indices, minlength=len(bag.vocabulary))
        common = np.sort(np.argsort(-documents, kind="stable")[:MOST_WORDS])
        scale = np.log((1 + len(examples.labels)) / (1 + documents[common])) + 1
        counts = bag.counts[:, common]
        if nb:
            by_class = (
                sparse.eye_array(examples.classes).tocsr()[examples.labels].T @ counts.sign()
            ).toarray()
            rest = by_class.sum(axis=0) - by_class + 1
            ratio = np.log(
                (by_class + 1)
                / (by_class + 1).sum(axis=1, keepdims=True)
                / (rest / rest.sum(axis=1, keepdims=True))
            )
            scale = np.abs(ratio).max(axis=0) ** nb * scale ** (1 - nb)
        return cls(bag.vocabulary[common], scale, Linear.fit(_weigh(counts, scale), examples))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary)}

    def columns(self, terms: list[str]) -> NDArray[np.int32]:
        """Each term's place in the vocabulary, or -1."""
        return np.fromiter(map(self._columns.get, terms, repeat(-1)), np.int32, len(terms))

    def predict_proba(self, bag: Bag) -> Probabilities:
        columns = self.columns(bag.vocabulary.tolist())
        known = bag.counts[:, np.flatnonzero(columns >= 0)]
        entries = (known.data, columns[columns >= 0][known.indices], known.indptr)
        counts = sparse.csr_array(entries, shape=(known.shape[0], len(self.vocabulary)))
        return self.linear.predict_proba(_weigh(counts, self.scale))


def _weigh(counts: sparse.csr_array, scale: NDArray[np.float64]) -> sparse.csr_array:
    """As TfidfTransformer(sublinear_tf=True) does."""
    weighted = counts.astype(np.float32)
    weighted.data[:] = (1 + np.log(weighted.data)) * scale[weighted.indices]
    return normalize(weighted, copy=False)
