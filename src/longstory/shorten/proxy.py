"""Judging ways of shortening with a linear model on words, where a transformer would be too dear."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.feature_extraction.text import TfidfTransformer
lazy from sklearn.linear_model import Ridge

from longstory.learners.bag import Bag
from longstory.learners.examples import Examples, inner_folds
from longstory.shorten.document import Document
from longstory.shorten.ruler import Measured
from longstory.shorten.strategy import Strategy

FOLDS = 3
MOST_DOCUMENTS = 3000


def best_by_proxy(
    candidates: Callable[[Sequence[Document], NDArray[Any]], Sequence[Strategy]],
    documents: list[Measured],
    labels: NDArray[Any],
) -> int:
    """Which of the candidates, fitted anew in each inner fold, lets the proxy classify held-out texts best.

    The first is the incumbent. It stays unless beaten by a standard error, since most gaps are noise.
    """
    sample = np.random.default_rng(0).permutation(len(documents))[:MOST_DOCUMENTS]
    documents, labels = [documents[row] for row in sample], labels[sample]
    targets = Examples.without_dev(None, labels)[0].targets.toarray()

    def loss(strategy: Strategy, train: NDArray[np.intp], held: NDArray[np.intp]) -> NDArray[np.float64]:
        counts = Bag.of(strategy.transform(documents)).counts
        if not counts.nnz:
            return np.ones(len(held))
        features = TfidfTransformer(sublinear_tf=True).fit(counts[train]).transform(counts)
        predicted = Ridge().fit(features[train], targets[train]).predict(features[held])
        return np.square(predicted.reshape(targets[held].shape) - targets[held]).sum(axis=1)

    losses = np.hstack([
        [loss(strategy, train, held) for strategy in candidates([documents[row] for row in train], labels[train])]
        for train, held in inner_folds([document.text for document in documents], FOLDS)
    ])  # fmt: skip
    best = int(losses.mean(axis=1).argmin())
    gain = losses[0] - losses[best]
    return best if gain.mean() > gain.std() / np.sqrt(len(gain)) else 0
