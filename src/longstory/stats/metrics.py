"""The metrics, as scikit-learn defines them, for many samples at once."""

from collections.abc import Sequence

import numpy as np

METRICS = ("mcc", "macro_f1", "micro_f1", "accuracy", "roc_auc")
OF_SEVERAL = ("micro_f1", "macro_f1", "exact_match", "accuracy")  # scikit-learn calls the exact match accuracy


def metric_for(metric: str, several: bool) -> str:
    """The study's metric; or where that has no meaning for the kind of task, the usual one that has."""
    if several:
        return metric if metric in OF_SEVERAL else "micro_f1"
    return metric if metric in METRICS else "accuracy"


def score(metric: str, truth: np.ndarray, probabilities: np.ndarray) -> float:
    """One metric of predictions whose classes are the column numbers of `probabilities`.

    ROC AUC is NaN where `truth` holds a single class.
    """
    if metric == "roc_auc":
        return roc_auc(truth, list(probabilities.T))
    return float(from_tallies(metric, tally(truth, probabilities.argmax(axis=1), probabilities.shape[1])[0]))


def tally(truth: np.ndarray, predicted: np.ndarray, classes: int, part: np.ndarray | None = None) -> np.ndarray:
    """[part, 3, class]: how many documents are of each class, are called so, and are rightly called so.

    `part` numbers, from 0, the sets of documents to be counted apart. By default there is one.
    """
    start, size = (0, classes) if part is None else (part * classes, (part.max() + 1) * classes)
    counted = ((truth, None), (predicted, None), (truth, truth == predicted))
    return np.stack([np.bincount(start + label, only, size).reshape(-1, classes) for label, only in counted], 1)


def from_tallies(metric: str, tallies: np.ndarray) -> np.ndarray:
    """Any metric but ROC AUC, from tallies of shape [..., 3, class]."""
    actual, called, hits = np.moveaxis(tallies, -2, 0)
    if metric == "macro_f1":
        either = actual + called
        return _ratio(_total(_ratio(2 * hits, either)), _total(np.sign(either)))
    size, right = _total(actual), _total(hits)
    if metric == "mcc":
        spread = (size**2 - np.vecdot(actual, actual)) * (size**2 - np.vecdot(called, called))
        return _ratio(right * size - np.vecdot(actual, called), np.sqrt(np.maximum(spread, 0)))  # expected counts round
    # With one label a document, micro-F1 is accuracy.
    return _ratio(2 * right, size + _total(called))


def roc_auc(truth: np.ndarray, columns: Sequence[np.ndarray]) -> float:
    """Macro one-against-the-rest AUC over the classes present. Each column is one class's probabilities."""
    areas = []
    for label in _ranked_classes(truth, len(columns)):
        ups, downs = np.sort(columns[label][truth == label]), np.sort(columns[label][truth != label])
        areas.append(_below(ups, downs).mean() / len(downs))
    return float(np.mean(areas or np.nan))


def roc_auc_falls(truth: np.ndarray, columns: Sequence[np.ndarray]) -> np.ndarray:
    """How far the AUC falls without each document.

    A document's placement is the share of the other side that it is rightly ranked against, and either
    side's mean placement is the AUC (DeLong et al. 1988).
    """
    falls, labels = np.zeros(len(truth)), _ranked_classes(truth, len(columns))
    for label in labels:
        order = columns[label].argsort()
        positive = (truth == label)[order]
        ups, downs = order[positive], order[~positive]
        below = _below(columns[label][ups], columns[label][downs])
        passed = np.bincount(below.ravel(), minlength=len(downs)).cumsum()[: len(downs)]
        for side, placements in ((ups, below.mean(axis=0) / len(downs)), (downs, 1 - passed / below.size)):
            falls[side] += (placements - placements.mean()) / max(len(side) - 1, 1)
    return falls / max(len(labels), 1)


def _ranked_classes(truth: np.ndarray, classes: int) -> np.ndarray:
    """None if there is no other to rank against; and of two classes, one tells all."""
    present = np.flatnonzero(np.bincount(truth))
    return present[1:] if classes == 2 or len(present) == 1 else present


def _below(ups: np.ndarray, downs: np.ndarray) -> np.ndarray:
    """[2, up]: how many of the sorted `downs` are below each, without ties and with them."""
    return np.array([downs.searchsorted(ups, "left"), downs.searchsorted(ups, "right")])


def _total(by_class: np.ndarray) -> np.ndarray:
    # Several times faster than sum() along a short axis.
    return by_class @ np.ones(by_class.shape[-1])


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Counts divided, and 0 where both are 0."""
    return above / np.maximum(below, 1)
