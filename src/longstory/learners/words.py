"""Logistic regression on the TF-IDF of words, which can say what each word adds."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from longstory.errors import LongstoryError
from longstory.learners.bag import Bag
from longstory.learners.examples import Examples, Probabilities
from longstory.learners.linear import Linear

MOST_WORDS = 100_000  # the commonest; the solver holds several copies of words by classes
LIKELY = -2.0  # the log-odds of one of several labels
MOST_WEIGHTS = 20_000_000  # words times classes


@dataclass(frozen=True)
class WordModel:
    vocabulary: NDArray[np.object_]
    scale: NDArray[np.float64]
    """Each word's inverse document frequency, or what stands in for it."""
    linear: Linear

    @classmethod
    def fit(cls, examples: Examples, *, by_class: bool = False) -> Self:
        """The features are a Bag. `by_class` also scales a word by how unevenly the classes use it."""
        bag: Bag = examples.features
        if not len(bag.vocabulary):
            raise LongstoryError("The texts hold no words to learn from. Check the text column and the budget.")
        documents = np.bincount(bag.counts.indices, minlength=len(bag.vocabulary))
        common = np.sort(np.argsort(-documents, kind="stable")[: min(MOST_WORDS, MOST_WEIGHTS // examples.classes)])
        scale = np.log((1 + len(examples)) / (1 + documents[common])) + 1
        if by_class:
            scale = np.sqrt(scale * _unevenness(bag.presence(examples.targets)[:, common].toarray()))
        return cls(bag.vocabulary[common], scale, Linear.fit(weigh(bag.counts[:, common], scale), examples))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary)}

    def columns(self, terms: list[str]) -> NDArray[np.int32]:
        """Each term's place in the vocabulary, or -1."""
        return np.fromiter(map(self._columns.get, terms, repeat(-1)), np.int32, len(terms))

    def support(self, terms: list[str]) -> NDArray[np.float64]:
        """[term, class]: what each term of one document adds to the score of each class that it is likely to have."""
        columns = self.columns(terms)
        known, place, counts = np.unique(columns[columns >= 0], return_inverse=True, return_counts=True)
        values = (1 + np.log(counts)) * self.scale[known]
        votes = self.linear.weights[known] * values[:, None] / (np.linalg.norm(values) or 1)
        logits = votes.sum(axis=0) + self.linear.bias
        likely = np.argsort(-logits, kind="stable")[: max((logits > LIKELY).sum() * self.linear.several, 1)]
        shares = np.zeros((len(terms), len(likely)))
        shares[columns >= 0] = (votes[:, likely] / counts[:, None])[place]
        return shares

    def predict_proba(self, bag: Bag) -> Probabilities:
        columns = self.columns(bag.vocabulary.tolist())
        known = bag.counts[:, np.flatnonzero(columns >= 0)]
        entries = (known.data, columns[columns >= 0][known.indices], known.indptr)
        counts = sparse.csr_array(entries, shape=(known.shape[0], len(self.vocabulary)))
        return self.linear.predict_proba(weigh(counts, self.scale))


def _unevenness(presence: NDArray[np.int32]) -> NDArray[np.float64]:
    """The largest naive Bayes log-count ratio of any class against the rest (Wang and Manning 2012)."""
    own, rest = presence + 1.0, presence.sum(axis=0) - presence + 1.0
    return np.abs(np.log(own / rest * (rest.sum(axis=1) / own.sum(axis=1))[:, None])).max(axis=0)


def weigh(counts: sparse.csr_array, scale: NDArray[np.floating]) -> sparse.csr_array:
    """As TfidfTransformer(sublinear_tf=True) does, in place of the counts."""
    counts.data = np.log(counts.data, dtype=np.float32)
    counts.data += 1
    counts.data *= scale.astype(np.float32)[counts.indices]
    # Importing scikit-learn's `normalize` would double the time to a first prediction.
    squares = sparse.csr_array((np.square(counts.data), counts.indices, counts.indptr), counts.shape).sum(axis=1)
    counts.data /= np.sqrt(squares).clip(min=1e-30).repeat(np.diff(counts.indptr))
    return counts
