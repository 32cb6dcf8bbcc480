"""A linear model on a document's words, its pairs of words and its runs of four characters."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from longstory.batching import batches
from longstory.characters import code_points, sentence_edges, terms
from longstory.errors import LongstoryError
from longstory.learners.examples import MOST_EXACT, Examples, Rows
from longstory.learners.linear import Linear
from longstory.learners.ridge import Scores, ridge_on_words
from longstory.learners.words import weigh

BITS = 22  # of a feature's hash. Exports depend on how the hashes are made.
STIR = np.uint32(0x9E3779B1)
MOST_FEATURES, MOST_WEIGHTS = 200_000, 20_000_000  # of one view: the commonest are kept
# Past so many characters a view is left out. It would outweigh the corpus, where there is enough to learn from words.
MOST_CHARACTERS = {"words": np.inf, "pairs": 200e6, "characters": 30e6}


@dataclass(frozen=True)
class Wording:
    """For each view of the texts, how often each holds each feature, by the feature's hash."""

    counts: dict[str, sparse.csr_array]

    @classmethod
    def of(cls, texts: Sequence[str], views: Iterable[str] | None = None) -> Self:
        size, hashed = sum(map(len, texts)), cache(lambda term: zlib.crc32(term.encode(errors="surrogatepass")))
        parts: dict[str, list[Any]] = {
            view: [] for view in views or MOST_CHARACTERS if views or size <= MOST_CHARACTERS[view]
        }
        for batch in batches(texts, 2_000_000):
            words = [np.fromiter(map(hashed, terms(text)[0]), np.uint32) for text in texts[batch]]
            for view, made in parts.items():
                if view == "characters":
                    made.append(
                        _counted([_runs(code_points(" ".join(text.lower().split())), 4) for text in texts[batch]])
                    )
                else:
                    made.append(_counted([_runs(each, 2) for each in words] if view == "pairs" else words))
        return cls({view: sparse.vstack(made) for view, made in parts.items()})

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)({view: counts[rows] for view, counts in self.counts.items()})


def _runs(items: NDArray[np.uint32], length: int) -> NDArray[np.uint32]:
    hashes = np.zeros(max(len(items) - length + 1, 0), np.uint32)
    for place in range(length):
        hashes = (hashes ^ hashes >> 15) * STIR + items[place : place + len(hashes)]
    return hashes


def _counted(rows: list[NDArray[np.uint32]]) -> sparse.csr_array:
    ends, columns = np.cumsum([0, *map(len, rows)]), np.concatenate(rows) * STIR >> (32 - BITS)
    keys = np.repeat(np.arange(len(rows), dtype=np.int64) << BITS, np.diff(ends)) + columns
    keys, counts = np.unique(keys, return_counts=True)
    starts = keys.searchsorted(np.arange(len(rows) + 1) << BITS).astype(np.int32)
    return sparse.csr_array(
        (counts.astype(np.float32), (keys % 2**BITS).astype(np.int32), starts), (len(rows), 2**BITS)
    )


def held_out_rows(examples: Examples) -> Rows:
    """The documents that heads are tuned and blended on."""
    exact = len(examples.labels) <= MOST_EXACT or not examples.dev.any()
    return np.arange(len(examples.labels)) if exact else np.flatnonzero(examples.dev)


@dataclass(frozen=True)
class View:
    """A head on the TF-IDF of one view."""

    name: str
    features: NDArray[np.int32]
    rarity: NDArray[np.float32]
    linear: Linear

    @classmethod
    def fit(cls, name: str, counts: sparse.csr_array, examples: Examples) -> tuple[Self, Scores]:
        """With the scores of the `held_out_rows`. On many documents it is logistic regression, in linear time."""
        holders = np.bincount(counts.indices)
        seen = np.flatnonzero(holders > (name != "words"))  # most pairs and runs occur once, and teach nothing
        most = min(MOST_FEATURES, MOST_WEIGHTS // examples.classes)
        features = np.sort(seen[np.argsort(-holders[seen], kind="stable")[:most]]).astype(np.int32)
        rarity = (np.log((1 + counts.shape[0]) / (1 + holders[features])) + 1).astype(np.float32)
        X = weigh(_known(counts, _places(features), len(features)), rarity)
        exact = len(held_out_rows(examples)) == len(examples.labels)
        linear, scores = ridge_on_words(X, examples) if exact or not len(features) else Linear.fit_with_dev(X, examples)
        return cls(name, features, rarity, linear), scores

    @cached_property
    def places(self) -> NDArray[np.int32]:
        return _places(self.features)

    def known(self, wording: Wording) -> sparse.csr_array:
        return _known(wording.counts[self.name], self.places, len(self.features))

    def scores(self, wording: Wording) -> Scores:
        return self.linear.scores(weigh(self.known(wording), self.rarity))

    def evidence(self, wording: Wording) -> NDArray[np.float64]:
        """How much in each text speaks for or against any class."""
        return weigh(self.known(wording), self.rarity) @ np.square(self.linear.weights).sum(axis=1)

    def shares(self, pieces: Wording, contrast: NDArray[np.float64]) -> NDArray[np.float64]:
        """What each piece of one text adds to its scores, with the classes weighed by `contrast`."""
        counts = self.known(pieces)
        whole = weigh(sparse.csr_array((total := counts.sum(axis=0))[None]), self.rarity).toarray()[0]
        return counts @ (whole * (self.linear.weights @ contrast) / total.clip(min=1))


def sway_of_words(views: list[View], weights: Any, text: str, contrast: NDArray[np.float64]) -> NDArray[np.float64]:
    """What each sentence adds to a blend of the views, spread over its characters."""
    if not views:
        return np.zeros(len(text))
    edges = sentence_edges(text)
    pieces = Wording.of([text[start:end] for start, end in pairwise(edges)], [view.name for view in views])
    shares = weights[: len(views)] @ np.array([view.shares(pieces, contrast) for view in views])
    return (shares / np.diff(edges)).repeat(np.diff(edges))


def fit_views(wording: Wording, examples: Examples) -> tuple[list[View], list[Scores]]:
    if not wording.counts["words"].nnz:
        raise LongstoryError("The texts hold no words to learn from. Check the text column and the budget.")
    views, scores = zip(*(View.fit(name, counts, examples) for name, counts in wording.counts.items()), strict=True)
    return list(views), list(scores)


def _places(features: NDArray[np.int32]) -> NDArray[np.int32]:
    """For every hash, its column counted from 1, or 0."""
    places = np.zeros(2**BITS, np.int32)
    places[features] = np.arange(1, len(features) + 1)
    return places


def _known(counts: sparse.csr_array, places: NDArray[np.int32], width: int) -> sparse.csr_array:
    known = (places := places[counts.indices]) > 0
    starts = np.cumulative_sum(known, dtype=np.int32, include_initial=True)[counts.indptr]
    return sparse.csr_array((counts.data[known], places[known] - 1, starts), (counts.shape[0], width))
