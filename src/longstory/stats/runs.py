"""The table of predictions as arrays that line up document by document."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

KEY = ["dataset", "classifier", "strategy", "budget"]


@dataclass(frozen=True, eq=False)
class Documents:
    """A dataset's tested documents in order of id. Classes, groups and folds are numbered from 0."""

    classes: int
    truth: np.ndarray
    group: np.ndarray
    fold: np.ndarray

    @property
    def groups(self) -> int:
        return int(self.group.max()) + 1


@dataclass(frozen=True, eq=False)
class Run:
    """What one classifier predicted under one strategy and budget, over all folds and seeds."""

    key: dict[str, Any]
    documents: Documents
    predicted: np.ndarray  # [seed, document]
    rows: np.ndarray  # [seed, document]: places in `columns`
    columns: list[np.ndarray]  # the table's own probabilities, one array a class

    def probability(self, seed: int, among: np.ndarray | slice, label: int) -> np.ndarray:
        values = self.columns[label][self.rows[seed, among]]
        return np.where(np.isnan(values), 0, values)


def datasets(predictions: pd.DataFrame) -> Iterator[list[Run]]:
    """Each dataset's runs, in the order in which the table first names them."""
    numbers = predictions.groupby(KEY, sort=False, dropna=False).ngroup().to_numpy()
    places = np.split(numbers.argsort(kind="stable"), np.bincount(numbers).cumsum()[:-1])
    keys = predictions[KEY].iloc[[rows[0] for rows in places]].to_dict("records")
    for name in dict.fromkeys(key["dataset"] for key in keys):
        own = [(key, rows) for key, rows in zip(keys, places, strict=True) if key["dataset"] == name]
        yield _runs(predictions, own)


def table(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """Rows of results, with budgets as whole numbers that may be missing."""
    budgets = {column: "Int64" for column in columns if column.endswith("budget")}
    return pd.DataFrame(rows, columns=columns).astype(budgets)


def _runs(predictions: pd.DataFrame, places: list[tuple[dict[str, Any], np.ndarray]]) -> list[Run]:
    ids = pd.Index(predictions["id"].iloc[places[0][1]].unique()).sort_values()
    seeds = pd.Index(predictions["seed"].iloc[places[0][1]].unique()).sort_values()

    def line_up(key: dict[str, Any], rows: np.ndarray) -> np.ndarray:
        seed = seeds.get_indexer(predictions["seed"].iloc[rows])
        document = ids.get_indexer(predictions["id"].iloc[rows])
        grid = np.full((len(seeds), len(ids)), -1)
        grid[seed, document] = rows
        if len(rows) != grid.size or min(grid.min(), seed.min(), document.min()) < 0:
            raise ValueError(f"{key} does not hold each of its dataset's documents once for each seed.")
        return grid

    grids = [line_up(key, rows) for key, rows in places]
    first = predictions[["label", "group", "fold"]].iloc[grids[0][0]]
    columns = {
        name.removeprefix("p_"): predictions[name].to_numpy()
        for name in sorted(predictions.columns)
        if name.startswith("p_") and predictions[name].iloc[grids[0][0]].notna().any()
    }
    # A class that no model was trained on has no probabilities.
    never = np.broadcast_to(0.0, len(predictions))
    columns |= {label: never for label in first["label"].unique() if label not in columns}
    classes = pd.Index(list(columns))
    documents = Documents(
        len(classes),
        classes.get_indexer(first["label"]),
        pd.factorize(first["group"])[0],
        pd.factorize(first["fold"], sort=True)[0],
    )

    def predicted(grid: np.ndarray) -> np.ndarray:
        codes, names = pd.factorize(predictions["predicted"].iloc[grid.ravel()])
        return np.array([classes.get_loc(name) for name in names])[codes].reshape(grid.shape)

    return [
        Run(key, documents, predicted(grid), grid, list(columns.values()))
        for (key, _), grid in zip(places, grids, strict=True)
    ]
