"""Which of a study's runs to export, as a study of that run alone."""

from statistics import median_low
from typing import Any

from longstory.errors import LongstoryError, suggest
from longstory.report.results import KEY, Results


def choose(results: Results, **named: str | int | None) -> dict[str, Any]:
    """The record of the top-scoring run among those that match the names given."""
    scores = results.csv("scores").query("metric == @results.metric")
    for column, name in named.items():
        if name is None:
            continue
        if name not in set(scores[column].dropna()):
            known = scores[column].dropna().astype(str)
            raise LongstoryError(f"No run of this study has that --{column}, {name}. {suggest(str(name), known)}")
        scores = scores[(scores[column] == name).fillna(False)]
    if scores["dataset"].nunique() > 1:
        raise LongstoryError(f"Name a dataset with --dataset: {', '.join(scores['dataset'].unique())}.")
    portable = scores[[results.study["strategies"][name]["portable"] for name in scores["strategy"]]]
    if portable.empty:
        raise LongstoryError(
            f"{scores['strategy'].iloc[0]} needs a ready summary of each document, which new ones lack.\n"
            "Name another with --strategy."
        )
    best = portable.sort_values("value", ascending=False, kind="stable")[KEY].head(1).to_dict("records")[0]
    return next(run for run in results.runs if all(run[name] == best[name] for name in KEY))


def median_epoch(run: dict[str, Any]) -> int | None:
    epochs = [training["chosen"]["epoch"] for training in run["trainings"] if "epoch" in training["chosen"]]
    return median_low(epochs) if epochs else None


def narrowed(results: Results, run: dict[str, Any], *, pinned: bool) -> dict[str, Any]:
    """Study settings for this run on all its documents, with none left out by sampling."""
    settings, revisions = results.settings, results.study["models"]
    (dataset,) = (each for each in settings["datasets"] if each["name"] == run["dataset"])
    (classifier,) = (each for each in settings["classifiers"] if each["name"] == run["classifier"])
    strategy = results.study["strategies"][run["strategy"]]

    def pin(given: dict[str, Any]) -> dict[str, Any]:
        known = pinned and "revision" in given and revisions.get(given.get("model"))
        return given | {"revision": known} if known else given

    return settings | {
        "datasets": [dataset | {"sample": None, "optional": False}],
        "strategies": [{"name": run["strategy"], "kind": strategy["kind"], **pin(strategy["parameters"])}],
        "classifiers": [pin(classifier) | {"strategies": None, "datasets": None}],
        "budgets": [run["budget"]] if run["budget"] else settings["budgets"],
        "baseline": None,
        "published": [],
    }
