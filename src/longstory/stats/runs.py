"""The table of predictions as arrays that line up document by document."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from longstory.labels import are_several, counts, indicator
from longstory.stats.metrics import roc_auc, roc_auc_falls

KEY = ["dataset", "classifier", "strategy", "budget"]


@dataclass(frozen=True, eq=False)
class Documents:
    """A dataset's tested documents in order of id. Classes, groups and folds are numbered from 0."""

    classes: int
    truth: Any  # a class for each, or with several labels an indicator matrix
    group: np.ndarray
    fold: np.ndarray

    def __len__(self) -> int:
        return len(self.group)

    @property
    def several(self) -> bool:
        return self.truth.ndim == 2

    @property
    def groups(self) -> int:
        return int(self.group.max()) + 1


@dataclass(frozen=True, eq=False)
class Auc:
    """All that is needed of one seed's probabilities, which can then be let go."""

    pooled: float
    falls: np.ndarray
    by_fold: list[float]


@dataclass(frozen=True, eq=False)
class Run:
    """What one classifier predicted under one strategy and budget, over all folds and seeds."""

    key: dict[str, Any]
    documents: Documents
    predicted: Sequence[Any]  # for each seed, in the form of the truth
    folds: np.ndarray  # [seed, document]: a seed may have dealt its own
    aucs: list[Auc]


# A table like predictions.parquet, or what `line_up` made of one.
type Predictions = pd.DataFrame | list[Run]


def datasets(predictions: Predictions) -> Iterator[list[Run]]:
    """Each dataset's runs, in the order in which the table first names them."""
    if isinstance(predictions, pd.DataFrame):
        predictions = line_up(rows for _, rows in predictions.groupby([*KEY, "seed"], sort=False, dropna=False))
    for name in dict.fromkeys(run.key["dataset"] for run in predictions):
        yield [run for run in predictions if run.key["dataset"] == name]


def line_up(parts: Iterable[pd.DataFrame]) -> list[Run]:
    """Each part is the rows of one run and seed. They are held one at a time."""
    rosters: dict[str, Roster] = {}
    found: dict[tuple[Any, ...], dict[int, tuple[np.ndarray, np.ndarray, Auc]]] = {}
    for part in parts:
        *head, seed = part[[*KEY, "seed"]].head(1).to_dict("records")[0].values()
        if head[0] not in rosters:
            rosters[head[0]] = Roster(part)
        found.setdefault(tuple(head), {})[seed] = rosters[head[0]].read(part)
    runs = []
    for names, seeds in found.items():
        every = sorted({seed for other, others in found.items() if other[0] == names[0] for seed in others})
        if sorted(seeds) not in (every, every[:1]):  # a dear run is not repeated
            raise _incomplete(names)
        predicted, folds, aucs = zip(*(seeds[seed] for seed in sorted(seeds)), strict=True)
        key = dict(zip(KEY, names, strict=True))
        runs.append(Run(key, rosters[names[0]].documents, predicted, np.array(folds), [*aucs]))
    return runs


def table(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """Rows of results, with budgets as whole numbers that may be missing."""
    budgets = {column: "Int64" for column in columns if column.endswith("budget")}
    return pd.DataFrame(rows, columns=columns).astype(budgets)


class Roster:
    """A dataset's documents and classes, as its first part lists them."""

    def __init__(self, part: pd.DataFrame) -> None:
        self.ids = pd.Index(part["id"])
        self.order = self.ids.argsort()
        first = part[["label", "group", "fold"]].iloc[self.order]
        scored = [name[2:] for name in sorted(part.columns) if name.startswith("p_") and part[name].notna().any()]
        # A class that no model was trained on has no probabilities.
        self.classes, self.several = (
            pd.Index([*scored, *counts(first["label"]).index]).unique(),
            are_several(first["label"]),
        )
        groups, folds = pd.factorize(first["group"])[0], pd.factorize(first["fold"], sort=True)[0]
        self.documents = Documents(len(self.classes), self._numbers(first["label"]), groups, folds)

    def read(self, part: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, Auc]:
        """The predicted classes, the folds and the AUC, document by document."""
        ids, order = pd.Index(part["id"]), self.order
        if not ids.equals(self.ids):
            order = ids.argsort()
            if not ids[order].equals(self.ids[self.order]):
                raise _incomplete(part[KEY].iloc[0])
        truth, fold = self.documents.truth, pd.factorize(part["fold"], sort=True)[0][order].astype(np.int32)
        if self.several:
            return self._numbers(part["predicted"])[order], fold, Auc(np.nan, np.empty(0), [])
        columns = [
            part[name].to_numpy(na_value=0)[order] if name in part else np.zeros(len(order))
            for name in "p_" + self.classes
        ]
        folds = (np.flatnonzero(fold == number) for number in range(fold.max() + 1))
        by_fold = [roc_auc(truth[among], [column[among] for column in columns]) for among in folds]
        auc = Auc(roc_auc(truth, columns), roc_auc_falls(truth, columns), by_fold)
        return self._numbers(part["predicted"])[order].astype(np.int16), fold, auc

    def _numbers(self, labels: pd.Series) -> Any:
        if self.several:
            return indicator(labels, self.classes)
        codes, names = pd.factorize(labels)
        return np.array([self.classes.get_loc(name) for name in names])[codes]


def _incomplete(key: Iterable[Any]) -> ValueError:
    return ValueError(f"{list(key)} does not hold each of its dataset's documents once for each seed.")
