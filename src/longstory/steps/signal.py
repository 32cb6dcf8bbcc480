"""Find where in the documents the signal lies: how well each tenth alone tells the label."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from longstory.characters import terms
from longstory.labels import are_several, counts, names
from longstory.learners.bag import Bag
from longstory.learners.examples import Examples, inner_folds
from longstory.learners.words import WordModel
from longstory.stats.metrics import score

PARTS = 10
MOST_DOCUMENTS, MOST_CLASSES = 3000, 20


def locate_signal(corpus: pd.DataFrame, groups: NDArray[np.intp]) -> pd.DataFrame:
    """A linear model on words, trained on whole documents, reads one part of each held-out document.

    This describes the corpus, and no strategy or classifier sees it. Of several labels, the commonest counts.
    """
    table = corpus.assign(group=groups).sample(min(len(corpus), MOST_DOCUMENTS), random_state=0)
    sizes = counts(table["label"])[: MOST_CLASSES if are_several(table["label"]) else None].to_dict()
    labels = [
        max(sizes.keys() & names(label), key=lambda name: (sizes[name], name), default="") for label in table["label"]
    ]
    classes, truth = np.unique(labels, return_inverse=True)
    whole, groups = Bag.of(table["text"]), table["group"].to_numpy()
    parts = Bag.of(" ".join(part) for text in table["text"] for part in _parts(terms(text)[0]))
    probabilities = np.zeros((len(table), PARTS, len(classes)))
    for train, held in inner_folds(groups, 3):
        examples, known = Examples.without_dev(whole[train], truth[train])
        if len(examples.features.vocabulary):
            rows = (held[:, None] * PARTS + np.arange(PARTS)).ravel()
            read = WordModel.fit(examples).predict_proba(parts[rows])
            probabilities[np.ix_(held, np.arange(PARTS), known)] = read.reshape(len(held), PARTS, -1)
    values = [score("roc_auc", truth, probabilities[:, part]) for part in range(PARTS)]
    return pd.DataFrame({"position": (np.arange(PARTS) + 0.5) / PARTS, "roc_auc": values})


def _parts(words: list[str]) -> list[list[str]]:
    return [words[len(words) * part // PARTS : len(words) * (part + 1) // PARTS] for part in range(PARTS)]
