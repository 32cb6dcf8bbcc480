"""Text Guide's list of important words: chosen by mutual information, ranked through XGBoost."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy import shap
lazy import xgboost
lazy from xgboost import Booster

from longstory.learners.bag import Bag
from longstory.learners.examples import Examples
from longstory.learners.trees import boost

Ranking = Literal["xgboost", "tree_shap", "kernel_shap", "random"]

TREE_SHAP_DOCUMENTS = 2000
KERNEL_SHAP_DOCUMENTS = 100
KERNEL_SHAP_COALITIONS = 512  # for each document, beyond two for each word in which it differs from the median


@dataclass(frozen=True)
class WordList:
    """Most important first."""

    words: list[str]
    importance: NDArray[np.float64]
    owners: NDArray[np.intp] | None = None
    """With several labels, the one that each word is most telling of."""


def rank_words(bag: Bag, labels: NDArray[Any], *, size: int, ranking: Ranking, seed: int) -> WordList:
    """The `size` words that say most about the label. Where importance ties, mutual information decides."""
    examples, classes = Examples.without_dev(None, labels)
    codes = examples.targets.indices.astype(np.intp)
    if examples.several:  # a document stands once for each of its labels
        bag = replace(bag, counts=bag.counts[examples.targets.tocoo().row])
    chosen = np.argsort(-bag.mutual_information(codes).round(12), kind="stable")[:size]
    rng = np.random.default_rng(seed)
    if ranking == "random":
        importance = rng.random(len(chosen))
    elif len(classes) < 2 or not len(chosen):
        importance = np.zeros(len(chosen))
    else:
        counts = sparse.csr_matrix(bag.counts[:, chosen], dtype=np.float32)
        booster = boost(counts, codes)
        shuffled = rng.permutation(len(codes))
        if ranking == "xgboost":
            importance = gain(booster)
        elif ranking == "tree_shap":
            importance = tree_shap(booster, counts[shuffled[:TREE_SHAP_DOCUMENTS]])
        else:
            importance = kernel_shap(booster, counts[shuffled[:KERNEL_SHAP_DOCUMENTS]], seed)
    order = np.argsort(-importance, kind="stable")
    listed = WordList(bag.vocabulary[chosen[order]].tolist(), importance[order] / (importance.sum() or 1))
    if not examples.several:
        return listed
    holders = bag.presence(sparse.eye_array(len(classes), format="csr")[codes])[:, chosen[order]].toarray()
    return replace(listed, owners=(holders**2 / examples.sizes[:, None]).argmax(axis=0))  # precision times recall


def gain(booster: Booster) -> NDArray[np.float64]:
    """XGBoost's own importance: the mean gain of the splits on each word."""
    scores = booster.get_score(importance_type="gain")
    return np.array([scores.get(f"f{word}", 0.0) for word in range(booster.num_features())])


def tree_shap(booster: Booster, counts: sparse.csr_matrix) -> NDArray[np.float64]:
    """Each word's mean absolute Tree SHAP value, summed over classes."""
    documents, words = counts.shape
    total = np.zeros(words + 1)
    for start in range(0, documents, 32):  # the values are dense: documents by classes by words
        values = booster.predict(xgboost.DMatrix(counts[start : start + 32]), pred_contribs=True)
        total += np.abs(values).reshape(-1, words + 1).sum(axis=0)
    return total[:-1] / documents


def kernel_shap(booster: Booster, counts: sparse.csr_matrix, seed: int) -> NDArray[np.float64]:
    """Each word's mean absolute Kernel SHAP value against the median document, summed over classes.

    A word that no tree uses has a value of exactly zero, so it is left out.
    """
    used, total = np.flatnonzero(gain(booster)), np.zeros(counts.shape[1])
    documents = counts[:, used].toarray()
    median = np.quantile(documents, 0.5, axis=0, method="lower", keepdims=True)

    def margin(coalitions: NDArray[np.float64]) -> Any:
        # Sparse, as in training: XGBoost reads an absent entry as missing and a dense zero as zero.
        rows, columns = np.nonzero(coalitions)
        whole = sparse.csr_matrix((coalitions[rows, columns], (rows, used[columns])), (len(coalitions), len(total)))
        return booster.inplace_predict(whole, predict_type="margin")

    state = np.random.get_state()  # noqa: NPY002 - shap draws from the global generator
    np.random.seed(seed)  # noqa: NPY002
    explainer = shap.KernelExplainer(margin, median)
    for document in documents:
        if differing := np.count_nonzero(document != median):
            values = explainer.shap_values(document, nsamples=2 * differing + KERNEL_SHAP_COALITIONS, l1_reg=False)
            total[used] += np.abs(values).reshape(len(used), -1).sum(axis=1)
    np.random.set_state(state)  # noqa: NPY002
    return total / len(documents)
