"""The figures of a study."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from longstory.report.cost_figures import cost, positions, reading, signal
from longstory.report.error_figures import errors
from longstory.report.results import METRIC_NAMES, Results, rows_of
from longstory.report.style import BLUE, GREY, SERIES, VERDICTS, VERMILION, Named, panels
from longstory.report.word_lists import distinct_lists, most_important

ROW = 0.24  # inches


def figures(results: Results) -> Named:
    for dataset in results.datasets:
        for make in (
            corpus_lengths,
            summary_lengths,
            ranking,
            differences,
            sweeps,
            top_words,
            cost,
            reading,
            positions,
            signal,
            errors,
        ):
            for name, figure in make(results, dataset):
                yield f"{name}-{dataset}", figure


def corpus_lengths(results: Results, dataset: str) -> Named:
    kept, dropped = (results.data(name, dataset)["words"] for name in ("documents", "dropped"))
    yield "lengths", _histogram(pd.concat([kept, dropped]).value_counts(), f"All of {dataset}", "words")
    yield "filtered_lengths", _histogram(kept.value_counts(), f"What the study uses of {dataset}", "words")


def summary_lengths(results: Results, dataset: str) -> Named:
    """Each summary that keeps a length of its own, as the first of its classifiers counts it."""
    lengths = results.data("lengths", dataset).merge(results.csv("costs"))
    for strategy, rows in lengths[lengths["budget"].isna()].groupby("strategy", sort=False):
        if "within_budget" in results.study["strategies"][strategy]["parameters"]:
            rows = rows[rows["classifier"] == rows["classifier"].iloc[0]]
            counts = rows.set_index("length")["documents"]
            yield (f"summary_lengths-{strategy}", _histogram(counts, f"{strategy} on {dataset}", rows["unit"].iloc[0]))


def _histogram(counts: pd.Series, title: str, unit: str) -> Figure:
    figure, (axes,) = panels([2.0])
    lengths = counts.index.to_numpy()
    width = max(1, int(np.ceil(np.ptp(lengths) / 50)))  # whole, so that no bar spans more lengths than another
    edges = np.arange(lengths.min(), lengths.max() + width + 1, width) - 0.5
    heights, _ = np.histogram(lengths, edges, weights=counts)
    axes.stairs(heights, edges, fill=True, color=BLUE)
    axes.vlines(edges[1:-1], 0, np.minimum(heights[:-1], heights[1:]), "white", linewidth=0.4)
    mean = np.average(lengths, weights=counts)
    axes.axvline(
        mean, color=VERMILION, linestyle="--", label=f"mean {mean:,.0f}, from {lengths.min():,} to {lengths.max():,}"
    )
    axes.set(title=f"{title}: {counts.sum():,} documents", xlabel=f"Length in {unit}", ylabel="Documents")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.margins(y=0.2)
    axes.legend(loc="upper right")
    return figure


def ranking(results: Results, dataset: str) -> Named:
    figure, _ = _intervals(list(results.families(dataset)), ["value", "low", "high"], results.baseline)
    figure.axes[-1].set_xlabel(f"{METRIC_NAMES[results.metric]} on {dataset}, with 95% interval")
    yield "ranking", figure


def differences(results: Results, dataset: str) -> Named:
    families = [(title, rows.dropna(subset="difference")) for title, rows in results.families(dataset)]
    if families := [(title, rows) for title, rows in families if len(rows)]:
        figure, all_axes = _intervals(families, ["difference", "difference_low", "difference_high"], results.baseline)
        margin = results.settings["margin"]
        for axes in all_axes:
            axes.axvspan(-margin, margin, color=GREY, alpha=0.15, linewidth=0)
            axes.axvline(0, color="black", linewidth=0.8)
        what = f"{METRIC_NAMES[results.metric]} less that of {results.baseline} on {dataset}"
        all_axes[-1].set_xlabel(f"{what}, with 95% interval. Shaded: within {margin:g}")
        yield "differences", figure


def _intervals(
    families: list[tuple[str, pd.DataFrame]], columns: list[str], baseline: str
) -> tuple[Figure, list[Axes]]:
    figure, all_axes = panels([ROW * (len(rows) + 0.5) for _, rows in families])
    for axes, (title, rows) in zip(all_axes, families, strict=True):
        placed = rows.assign(y=range(len(rows)))[["y", *columns]]
        for verdict, alike in placed.groupby(rows["verdict"], sort=False):
            colour, marker = VERDICTS[str(verdict)]
            y, value, low, high = alike.to_numpy(float).T
            axes.hlines(y, low, high, colour, linewidth=1.4, capstyle="projecting")
            axes.plot(value, y, marker, color=colour)
        names = rows["shown"].where(rows["budgeted"] | rows["budget"].isna(), rows["shown"] + ", no budget")
        axes.set(title=title, yticks=range(len(rows)), yticklabels=names.tolist(), ylim=(len(rows) - 0.4, -0.6))
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
    shown = {verdict for _, rows in families for verdict in rows["verdict"]}
    handles = [
        Line2D([], [], color=colour, marker=marker, label=f"baseline: {baseline}" if verdict == "baseline" else verdict)
        for verdict, (colour, marker) in VERDICTS.items()
        if verdict in shown
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure, all_axes


def sweeps(results: Results, dataset: str) -> Named:
    for name, parameter, rows in results.sweeps():
        rows = rows_of(rows, dataset)
        families = [
            (title, rows.merge(family[["classifier", "budget"]].head(1))) for title, family in results.families(dataset)
        ]
        if not (families := [(title, own) for title, own in families if len(own)]):
            continue
        figure, (axes,) = panels([2.2])
        for number, ((title, own), (colour, marker)) in enumerate(zip(families, cycle(SERIES))):
            x = np.arange(len(own)) + (number - (len(families) - 1) / 2) * min(0.12, 0.6 / len(families))
            axes.vlines(x, own["difference_low"].fillna(0), own["difference_high"].fillna(0), colour)
            axes.plot(x, own["difference"].fillna(0), marker, color=colour, label=title)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(
            title=f"{name} on {dataset}, with 95% intervals",
            xlabel=parameter,
            ylabel=f"{METRIC_NAMES[results.metric]} less that of {results.baseline}",
            xticks=range(len(own)),
            xticklabels=own["setting"].tolist(),
            xlim=(-0.5, len(own) - 0.5),
        )
        axes.grid(axis="y")
        figure.legend(loc="outside lower center", ncols=3)
        yield f"sweep-{name}", figure


def top_words(results: Results, dataset: str) -> Named:
    if not len(lists := results.data("word_lists", dataset)):
        return
    for strategy, rows in most_important(distinct_lists(lists)).groupby("strategy", sort=False):
        figure, (axes,) = panels([0.15 * len(rows)])
        y = np.arange(len(rows))
        axes.hlines(y, rows["lowest"], rows["highest"], GREY, linewidth=1)
        axes.plot(rows["importance"], y, "o", color=BLUE, markersize=4)
        axes.set(
            title=f"The top words of {strategy} on {dataset}",
            xlabel="Share of the list's importance: the mean over folds, and their range",
            yticks=y,
            yticklabels=rows["word"].str[:30].tolist(),
            ylim=(len(rows), -1),
        )
        axes.set_xlim(left=0)
        axes.grid(axis="x")
        yield f"top_words-{strategy}", figure
