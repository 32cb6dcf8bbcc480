"""report.html: one file with no script, which loads nothing."""

from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from longstory.files import read_json
from longstory.report.cost_figures import looks
from longstory.report.mistakes import by_class, described, trust
from longstory.report.opening import Opening
from longstory.report.plain import classifier_in_words, metric_in_words, strategy_in_words
from longstory.report.recommendation import failures, reasons
from longstory.report.results import KEY, METRIC_NAMES, Results, rows_of
from longstory.report.typeset import Table, cell

MOST_CLASSES = 10
MOST_VERSIONS = 16  # of a sample document


def page(results: Results, tables: list[Table], figures: Path) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cell"] = lambda value, column="": cell(column, value)
    by_name = {table.name: table for table in tables}
    return templates.get_template("report.html").render(
        study=results.study,
        settings=results.settings,
        repeats=1 + max(training.get("repeat", 0) for run in results.runs for training in run["trainings"]),
        failures=failures(results),
        about_metric=metric_in_words(results),
        about_strategy=partial(strategy_in_words, results),
        about_classifier=partial(classifier_in_words, results),
        described=described,
        metric=METRIC_NAMES[results.metric],
        datasets=[_dataset(results, name, by_name, figures) for name in results.datasets],
    )


def _dataset(results: Results, name: str, tables: dict[str, Table], figures: Path) -> dict[str, Any]:
    def figure(kind: str) -> str | None:
        path = figures / f"{kind}-{name}.svg"
        return f"data:image/svg+xml;base64,{b64encode(path.read_bytes()).decode()}" if path.exists() else None

    def table(key: str, columns: int | None = None) -> tuple[str, pd.DataFrame] | None:
        if key not in tables or not len(rows := rows_of(tables[key].rows, name)):
            return None
        return Table(key, tables[key].caption, rows.iloc[:, :columns]).readable()

    own, opening = rows_of(results.ranking, name), Opening(results, name)
    left, right = own[["low", "value"]].min(axis=None), own[["high", "value"]].max(axis=None)
    documents, dropped, folds = (results.data(each, name) for each in ("documents", "dropped", "folds"))
    return {
        "name": name,
        "opening": opening,
        "reasons": reasons(results, name),
        "errors": opening.errors,
        "precision": by_class(opening.errors | {"classes": opening.errors["classes"][: 3 * MOST_CLASSES]}).readable(),
        "trust": list(trust(opening.errors)),
        "families": [(title, rows.to_dict("records")) for title, rows in results.families(name)],
        "place": lambda value: round(100 * (value - left) / ((right - left) or 1), 1),
        "figure": figure,
        "table": table,
        "by_class": table(f"by_class-{name}", 4 + MOST_CLASSES),
        "more_classes": documents["label"].nunique() > MOST_CLASSES,
        "sweeps": [sweep for sweep, _, _ in results.sweeps()],
        "looks": looks(results, name).to_dict("records"),
        "examples": list(_examples(results, results.run(opening.pick))),
        "documents": len(documents),
        "classes": documents["label"].value_counts().to_dict(),
        "words": documents["words"].describe().round().fillna(0).astype(int).to_dict(),
        "dropped": dropped["reason"].value_counts().to_dict(),
        "folds": folds["fold"].nunique(),
        "tested": folds.loc[folds["part"] == "test", "documents"].sum(),
    }


def _examples(results: Results, winner: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The winner's version comes first. Another that keeps everything has nothing to show."""
    for example in read_json(results.path("data/examples.json")):
        if example["dataset"] == winner["dataset"]:
            versions: dict[str, Any] = {}
            for kept in sorted(example["kept"], key=lambda kept: any(kept[name] != winner[name] for name in KEY)):
                name = kept["strategy"] + (f" at {kept['budget']}" if kept["budget"] else "")
                if "spans" not in kept:
                    versions.setdefault(name, [(kept["text"], True)])
                elif kept["spans"] != [[0, len(example["text"])]]:
                    versions.setdefault(name, _pieces(example["text"], kept["spans"]))
                elif not versions:
                    versions[f"{name}, which cuts nothing beforehand"] = [(example["text"], False)]
            yield example | {"versions": list(versions.items())[:MOST_VERSIONS]}


def _pieces(text: str, spans: list[list[int]]) -> list[tuple[str, bool]]:
    """The text in order, as stretches that were left out and kept by turns."""
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(text)]
    return [(text[start:end], bool(turn % 2)) for turn, (start, end) in enumerate(pairwise(edges))]
