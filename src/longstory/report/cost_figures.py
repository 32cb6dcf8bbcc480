"""Figures of what a choice costs, and of where strategies look and where they should."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from longstory.report.recommendation import choices
from longstory.report.results import METRIC_NAMES, Results
from longstory.report.style import BLUE, GREY, SERIES, Named, panels

MOST_LABELS = 24


def pareto_front(table: pd.DataFrame) -> pd.DataFrame:
    """The choices that score above everything cheaper, from the cheapest up."""
    ordered = table.sort_values(["seconds_per_1000", "value"], ascending=[True, False])
    return ordered[ordered["value"] > ordered["value"].cummax().shift(fill_value=-np.inf)]


def cost(results: Results, dataset: str) -> Named:
    if len(table := choices(results, dataset)) < 2:
        return
    figure, (axes,) = panels([3.6])
    front = pareto_front(table)
    edge = [*front["seconds_per_1000"], table["seconds_per_1000"].max() * 1.2]
    axes.step(
        edge,
        [*front["value"], front["value"].iloc[-1]],
        where="post",
        color=GREY,
        linestyle=":",
        label="best at its cost",
    )
    for classifier, rows, (colour, marker) in _by_classifier(results, table):
        axes.plot(rows["seconds_per_1000"], rows["value"], marker, color=colour, label=classifier)
    axes.set(
        title=f"Score against cost on {dataset}",
        xscale="log",
        xlabel="Seconds to shorten and classify 1,000 new documents",
        ylabel=METRIC_NAMES[results.metric],
    )
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}"), minor_formatter=NullFormatter())
    _label_points(axes, table if len(table) <= MOST_LABELS else front, "seconds_per_1000")
    axes.grid()
    figure.legend(loc="outside lower center", ncols=4, fontsize=8)
    yield "cost", figure


def reading(results: Results, dataset: str) -> Named:
    """Each fixed strategy is a point, and reading until sure a curve: the mean of the folds, at each haste."""
    table = choices(results, dataset)
    models = table[table["classifier"].map(results.has_model)]
    if len(models) < 2:
        return
    figure, (axes,) = panels([3.4])
    for row in table.drop(models.index).head(1).itertuples():
        axes.axhline(row.value, color=GREY, linestyle=":", label=f"{row.classifier}, which reads no tokens")
    curves = [run for run in results.runs if run["dataset"] == dataset and run["trainings"][0].get("curve")]
    for classifier, rows, (colour, marker) in _by_classifier(results, models):
        axes.plot(rows["tokens_read"], rows["value"], marker, color=colour, label=classifier)
        for run in [run for run in curves if run["classifier"] == classifier][:1]:
            points = (
                pd.concat(pd.DataFrame(each["curve"], dtype=float) for each in run["trainings"]).groupby(level=0).mean()
            )
            axes.plot(
                points["tokens"], points[results.metric], color=colour, linewidth=1, label=f"{classifier}, until sure"
            )
    _label_points(axes, models.head(MOST_LABELS), "tokens_read")
    axes.set(
        title=f"Score against tokens read on {dataset}",
        xlabel="Mean tokens that the model reads of a document",
        ylabel=METRIC_NAMES[results.metric],
    )
    axes.grid()
    figure.legend(loc="outside lower center", ncols=4, fontsize=8)
    yield "reading", figure


def _by_classifier(results: Results, table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, tuple[str, str]]]:
    """Each has the same colour and shape in every figure."""
    for own, look in zip(results.settings["classifiers"], cycle(SERIES)):
        if len(rows := table[table["classifier"] == own["name"]]):
            yield own["name"], rows, look


def _label_points(axes: Axes, table: pd.DataFrame, across: str) -> None:
    """From the top down. A label that would cover its neighbour moves below it, with a line to its point."""
    axes.margins(x=0.1, y=0.15)
    axes.autoscale_view()
    table, placed = table.sort_values("value", ascending=False), list[tuple[float, float]]()
    points = (axes.transScale + axes.transLimits).transform(table[[across, "value"]].to_numpy(float))
    for row, (x, level) in zip(table.itertuples(), points, strict=True):
        y = min([level, *(other - 0.034 for near, other in placed if abs(near - x) < 0.2)])
        placed.append((x, y))
        side, shift = ("right", -0.025) if x > 0.8 else ("left", 0.025)
        name = row.strategy + (f" at {row.budget}" if table["budget"].nunique() > 1 and pd.notna(row.budget) else "")
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (int(shift < 0), 0.5), "shrinkA": 0}
        style: dict[str, Any] = {"ha": side, "va": "center", "fontsize": 7.5, "arrowprops": line}
        axes.annotate(name, (x, level), (x + shift, y), xycoords="axes fraction", **style)


def signal(results: Results, dataset: str) -> Named:
    rows = results.data("signal", dataset)
    figure, (axes,) = panels([1.7])
    axes.plot(rows["position"], rows["roc_auc"], "o-", color=BLUE)
    axes.axhline(0.5, color=GREY, linestyle=":", label="guessing")
    axes.set(
        title=f"Where the signal lies in {dataset}",
        xlabel="The tenth of the document that a linear model on words reads",
        ylabel="ROC AUC",
        xlim=(0, 1),
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.04))
    yield "signal", figure


def looks(results: Results, dataset: str) -> pd.DataFrame:
    """Where each strategy with a choice to make looks, as the first of its classifiers counts."""
    rows = results.data("coverage", dataset).drop_duplicates(["strategy", "budget"])
    rows = rows.loc[np.array([min(positions) < 1 for positions in rows["positions"]], bool)]
    names = [
        name if pd.isna(budget) else f"{name} at {budget}"
        for name, budget in zip(rows["strategy"], rows["budget"], strict=True)
    ]
    return rows.assign(name=names)


def positions(results: Results, dataset: str) -> Named:
    if len(rows := looks(results, dataset)):
        figure, (axes,) = panels([0.24 * len(rows) + 0.3])
        image = axes.imshow(
            np.vstack(rows["positions"]),
            "Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            extent=(0, 1, len(rows) - 0.5, -0.5),
            interpolation="nearest",
        )
        axes.hlines(np.arange(len(rows) + 1) - 0.5, 0, 1, "white", linewidth=2)
        axes.set(
            title=f"Where each strategy looks in {dataset}",
            xlabel="Position in the document",
            yticks=range(len(rows)),
            yticklabels=rows["name"].tolist(),
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        figure.colorbar(image, label="Share kept", format=PercentFormatter(1), aspect=2 * len(rows) + 4)
        yield "positions", figure
