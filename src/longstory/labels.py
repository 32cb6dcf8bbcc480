"""What a document is labelled, whether a task gives it one class or any number.

In a table it is one string, so that sorting, matching and storing need not know which: a class's name, or else each
of the names after a MARK. For arithmetic it is a row of an indicator matrix. People and files get a name or a list.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from scipy import sparse

MARK = "\x02"  # not white space, which stripping would lose


def written(label: Any) -> Any:
    """From a name, or from a collection of names."""
    return (
        MARK + MARK.join(sorted(set(map(str, label)))) if isinstance(label, list | tuple | set | np.ndarray) else label
    )


def names(label: Any) -> list[Any]:
    return [name for name in label.split(MARK) if name] if isinstance(label, str) and label[:1] == MARK else [label]


def given(label: Any) -> Any:
    """The other way round from `written`."""
    return names(label) if are_several([label]) else label


def shown(label: Any) -> str:
    return ", ".join(names(written(label))) or "(no label)"


def are_several(labels: Iterable[Any]) -> bool:
    return str(next(filter(None, labels), ""))[:1] == MARK


def each(convert: Any, labels: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(map(convert, labels), object)


def counts(labels: Any) -> pd.Series:
    """How many documents each class has, the commonest first."""
    whole = pd.Series(labels).value_counts()
    if not are_several(whole.index):
        return whole
    apart = pd.DataFrame({"label": [*map(names, whole.index)], "count": whole.to_numpy()}).explode("label")
    return apart.groupby("label")["count"].sum().sort_values(ascending=False, kind="stable")


def classes_of(labels: Any) -> NDArray[Any]:
    """In order."""
    return np.array(sorted(counts(labels).index), object) if are_several(labels) else np.unique(labels)


def indicator(labels: Any, classes: Any) -> sparse.csr_array:
    """[document, class]. A name that is not among the `classes` is passed over."""
    (codes, distinct), places = pd.factorize(np.asarray(labels, object)), {name: n for n, name in enumerate(classes)}
    held = [sorted(places[name] for name in names(label) if name in places) for label in distinct]
    columns, ends = np.array([place for own in held for place in own], np.int32), np.cumsum([0, *map(len, held)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), (len(held), len(places)))[codes]


def from_indicator(matrix: Any, classes: Any, several: bool) -> NDArray[np.object_]:
    matrix, classes = sparse.csr_array(matrix), np.asarray(classes, object)
    return (
        each(written, np.split(classes[matrix.indices], matrix.indptr[1:-1])[: matrix.shape[0]])
        if several
        else classes[matrix.indices]
    )


def rarest(labels: pd.Series) -> pd.Series:
    """One class for each document, to stratify by: that of its own which is hardest to spread evenly."""
    if not are_several(labels):
        return labels
    sizes = counts(labels).to_dict()
    return labels.map({label: min(names(label), key=sizes.__getitem__, default=MARK) for label in labels.unique()})


def some_of(classes: Any) -> str:
    """For a message."""
    return ", ".join(repr(name[:40]) for name in classes[:5]) + f" and {len(classes) - 5:,} more" * (len(classes) > 5)
