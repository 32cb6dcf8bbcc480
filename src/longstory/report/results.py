"""A study's results folder."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, reduce
from operator import and_
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.dataset as ds

from longstory.errors import LongstoryError
from longstory.files import read_json, replacing
from longstory.stats.runs import KEY

FORMAT = 2
METRIC_NAMES = {
    "mcc": "MCC",
    "macro_f1": "macro-F1",
    "micro_f1": "micro-F1",
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
}
FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?$)\s*[-+=@]")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    safe = table.rename(columns=as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(as_text)
    with replacing(path) as draft:
        safe.to_csv(draft, index=False, float_format="%.10g")


def rows_of(table: pd.DataFrame, dataset: str) -> pd.DataFrame:
    return table[table["dataset"] == dataset]


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.study = read_json(self.path("study.json"))
        if self.study["format"] > FORMAT:
            raise LongstoryError(f"{folder} was written by a later Longstory. Upgrade to open it.")
        self.settings = self.study["settings"]
        if self.study["format"] == 1:  # its models were used by no recipe, and went by their names
            cards = {name: {"name": name, "revision": commit} for name, commit in self.study["models"].items()}
            self.study |= {"cards": cards, "cautions": {}, "failed": []}
        self.metric, self.baseline = self.settings["metric"], self.settings["baseline"]
        self.p = "p_holm" if self.study["format"] == 1 else "p_adjusted"
        """The column that decided the verdicts."""
        # Each file is read once, so what these return is shared: callers must not change it in place.
        self.data, self.csv = cache(self._data), cache(self._csv)

    def path(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            raise LongstoryError(f"There is no {path}. Run the study first, or copy its whole results folder.")
        return path

    def _data(self, name: str, dataset: str | None = None) -> pd.DataFrame:
        if dataset is not None:
            return rows_of(self.data(name), dataset)
        return pd.read_parquet(self.path(f"data/{name}.parquet"))

    def _csv(self, name: str) -> pd.DataFrame:
        types = dict.fromkeys(["dataset", "classifier", "strategy", "baseline", "stars"], str) | {"budget": "Int64"}
        return pd.read_csv(self.path(f"{name}.csv"), dtype=types, keep_default_na=False, na_values=[""])

    def predictions(self, run: dict[str, Any], columns: list[str] | None = None, **others: Any) -> pd.DataFrame:
        """One run's rows, with these values in `others` of the columns. All runs' rows may not fit in memory."""
        values = {name: run[name] for name in KEY} | others
        tests = (
            ds.field(name).is_null() if value is None else ds.field(name) == value for name, value in values.items()
        )
        return self._predictions.to_table(columns, reduce(and_, tests)).to_pandas(split_blocks=True)

    @cached_property
    def _predictions(self) -> ds.Dataset:
        return ds.dataset(self.path("predictions.parquet"))

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        runs = read_json(self.path("data/runs.json"))
        for run in runs if self.study["format"] == 1 else ():
            own = {
                "model": self.classifier(run["classifier"]),
                "writer": self.study["strategies"][run["strategy"]]["parameters"],
            }
            run |= {role: each.get("model") and str(Path(each["model"]).expanduser()) for role, each in own.items()}
            run |= {"limit": {"budget": run["budget"], "unit": self.settings["unit"] if run["model"] else "words"}}
            run |= {"reach": None}
        return runs

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """For each dataset, classifier and budget, its strategies from best to worst, with their tests.

        A strategy that ignores the budget stands under every budget, with `budgeted` false.
        """
        scores, tests = self.csv("scores"), self.csv("comparisons")
        scores = scores[scores["metric"] == self.metric].drop(columns="metric")
        scores = scores.assign(budgeted=scores["budget"].notna())
        budgets = scores.loc[scores["budgeted"], ["dataset", "classifier", "budget"]].drop_duplicates()
        free = scores[~scores["budgeted"]].drop(columns="budget").merge(budgets, how="left")
        tests = tests.drop(columns=["baseline", "metric"]).rename(
            columns={"low": "difference_low", "high": "difference_high"}
        )
        table = pd.concat([scores[scores["budgeted"]], free]).merge(tests, on=KEY, how="left")
        table["verdict"] = (
            table["verdict"].astype(object).fillna("reference").mask(table["strategy"] == self.baseline, "baseline")
        )
        order = {name: {each["name"]: n for n, each in enumerate(self.settings[f"{name}s"])} for name in KEY[:2]}
        table = table.sort_values(
            ["dataset", "classifier", "budget", "value"],
            ascending=[True, True, True, False],
            key=lambda column: column.map(order[column.name]) if column.name in order else column,
            ignore_index=True,
        )
        ranks = table.groupby(["dataset", "classifier", "budget"], dropna=False)["value"].rank("min", ascending=False)
        return table.assign(rank=ranks.astype("Int64"))

    def shown(self, classifier: str, strategy: str, dataset: str) -> str:
        """A strategy's name, and for one that keeps everything, what the classifier reads of that."""
        own = (run for run in self.runs if [run[name] for name in KEY[:3]] == [dataset, classifier, strategy])
        reach = next(own)["reach"] if self.study["strategies"][strategy]["kind"] == "full" else None
        return f"{strategy} ({reach})" if reach else strategy

    def run(self, row: pd.Series) -> dict[str, Any]:
        """The record of the run that a table's row is about."""
        names = [None if pd.isna(row[name]) else row[name] for name in KEY]
        return next(run for run in self.runs if [run[name] for name in KEY] == names)

    def classifier(self, name: str) -> dict[str, Any]:
        return next(each for each in self.settings["classifiers"] if each["name"] == name)

    def families(self, dataset: str) -> Iterator[tuple[str, pd.DataFrame]]:
        """A dataset's rankings, one for each classifier and budget, with a title."""
        units = self.csv("costs").groupby("classifier")["unit"].first()
        own = rows_of(self.ranking, dataset)
        runs = own[KEY].assign(budget=own["budget"].where(own["budgeted"])).merge(self.csv("costs"), how="left")
        shown = [self.shown(row.classifier, row.strategy, dataset) for row in own.itertuples()]
        own = own.assign(shown=shown, tokens=runs["tokens_read"].round().astype(int).to_numpy(), adjusted=own[self.p])
        for (classifier, budget), rows in own.groupby(["classifier", "budget"], dropna=False, sort=False):
            yield classifier if pd.isna(budget) else f"{classifier} at {budget} {units[classifier]}", rows

    def has_model(self, classifier: str) -> bool:
        """Whether it reads tokens, and not words alone."""
        return "model" in self.classifier(classifier)

    @property
    def datasets(self) -> list[str]:
        return list(self.ranking["dataset"].unique())

    def sweeps(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Each sweep's name and parameter, and its rows of the ranking, with their `setting`, in its order."""
        swept = [
            {"strategy": name, **each["sweep"]} for name, each in self.study["strategies"].items() if each["sweep"]
        ]
        for name in dict.fromkeys(each["name"] for each in swept):
            own = [each for each in swept if each["name"] == name]
            settings = pd.DataFrame({"strategy": each["strategy"], "setting": str(each["value"])} for each in own)
            if len(rows := settings.merge(self.ranking, on="strategy")):
                yield name, own[0]["parameter"], rows
