"""The five metrics, as scikit-learn defines them, for many samples at once."""

from collections.abc import Callable, Iterator

import numpy as np

METRICS = ("mcc", "macro_f1", "micro_f1", "accuracy", "roc_auc")


def score(metric: str, truth: np.ndarray, probabilities: np.ndarray) -> float:
    """One metric of predictions whose classes are the column numbers of `probabilities`.

    ROC AUC is NaN where `truth` holds a single class.
    """
    classes = probabilities.shape[1]
    if metric == "roc_auc":
        return roc_auc(truth, lambda label: probabilities[:, label], classes)[0]
    return float(from_tallies(metric, tally(truth, probabilities.argmax(axis=1), classes)[0]))


def tally(truth: np.ndarray, predicted: np.ndarray, classes: int, part: np.ndarray | None = None) -> np.ndarray:
    """[part, 3, class]: how many documents are of each class, are called so, and are rightly called so.

    `part` numbers, from 0, the sets of documents to be counted apart. By default there is one.
    """
    part = np.zeros(len(truth), np.intp) if part is None else part
    start, size = part * classes, (part.max() + 1) * classes
    places = (start + truth, start + predicted, (start + truth)[truth == predicted])
    return np.stack([np.bincount(place, minlength=size).reshape(-1, classes) for place in places], 1) * 1.0


def from_tallies(metric: str, tallies: np.ndarray) -> np.ndarray:
    """Any metric but ROC AUC, from tallies of shape [..., 3, class]."""
    actual, called, hits = np.moveaxis(tallies, -2, 0)
    if metric == "macro_f1":
        either = actual + called
        return _ratio(_total(_ratio(2 * hits, either)), _total(np.sign(either)))
    size, right = _total(actual), _total(hits)
    if metric == "mcc":
        spread = (size**2 - np.vecdot(actual, actual)) * (size**2 - np.vecdot(called, called))
        return _ratio(right * size - np.vecdot(actual, called), np.sqrt(spread))
    # With one label a document, micro-F1 is accuracy.
    return _ratio(right, size)


def roc_auc(truth: np.ndarray, column: Callable[[int], np.ndarray], classes: int) -> tuple[float, np.ndarray]:
    """Macro one-against-the-rest AUC over the classes present, and how far it falls without each document.

    `column` gives one class's probabilities, so that the whole table is never copied.
    """
    present = np.flatnonzero(np.bincount(truth))
    falls = np.zeros(len(truth))
    if len(present) < 2:
        return np.nan, falls
    labels = present[1:] if classes == 2 else present
    total = 0.0
    for label in labels:
        for side, placements in _placements(truth == label, column(label)):
            area = placements.mean()
            falls[side] += (placements - area) / max(len(side) - 1, 1)
        total += area
    return float(total / len(labels)), falls / len(labels)


def _placements(positive: np.ndarray, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For the positives, then the negatives: the share of the other side that each is rightly ranked against.

    Either side's mean is the AUC (DeLong et al. 1988). A tie counts as a half.
    """
    order = values.argsort()
    ups, downs = order[positive[order]], order[~positive[order]]

    def share_below(these: np.ndarray, others: np.ndarray) -> np.ndarray:
        return (others.searchsorted(these, "left") + others.searchsorted(these, "right")) / (2 * len(others))

    yield ups, share_below(values[ups], values[downs])
    yield downs, 1 - share_below(values[downs], values[ups])


def _total(by_class: np.ndarray) -> np.ndarray:
    # Several times faster than sum() along a short axis.
    return by_class @ np.ones(by_class.shape[-1])


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Counts divided, and 0 where both are 0."""
    return above / np.maximum(below, 1)
