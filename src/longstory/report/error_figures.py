"""Figures of how the recommended choice errs."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from longstory.report.opening import Opening
from longstory.report.results import Results
from longstory.report.style import BLUE, GREY, Named, panels

MOST_CLASSES = 30


def errors(results: Results, dataset: str) -> Named:
    found = Opening(results, dataset).errors
    yield from _confusion(pd.DataFrame(found["confusion"]), [row["label"] for row in found["classes"]])
    yield from _calibration(pd.DataFrame(found["calibration"]))


def _confusion(cells: pd.DataFrame, classes: list[str]) -> Named:
    counts = cells.pivot(index="label", columns="predicted", values="documents").fillna(0)
    shares, shown = counts.div(counts.sum(axis=1), axis=0), classes[:MOST_CLASSES]
    counts, shares = (each.reindex(index=shown, columns=shown, fill_value=0).to_numpy() for each in (counts, shares))
    figure, (axes,) = panels([min(0.9 + 0.35 * len(shown), 5.6)])
    axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        if count:
            colour, size = "white" if shares[row, column] > 0.55 else "black", 9 if len(shown) < 12 else 6
            axes.text(column, row, f"{count:.0f}", ha="center", va="center", color=colour, fontsize=size)
    names, part = [" ".join(name.split())[:22] for name in shown], f", for the {len(shown)} commonest classes"
    axes.set(title=f"Documents by label and answer{part * (shown != classes)}", xlabel="Answer", ylabel="Label")
    axes.set_xticks(range(len(shown)), names, rotation=90 * (len(shown) * max(map(len, names)) > 60))
    axes.set_yticks(range(len(shown)), names)
    axes.tick_params(length=0)
    yield "confusion", figure


def _calibration(bins: pd.DataFrame) -> Named:
    figure, (axes,) = panels([2.4])
    start = np.floor(bins["confidence"].min() * 10) / 10 - 0.02
    axes.plot([start, 1], [start, 1], ":", color=GREY, label="as often as it says")
    axes.plot(bins["confidence"], bins["accuracy"], "o-", color=BLUE, label="measured, with the count of documents")
    for row in bins.itertuples():
        place = row.confidence, row.accuracy
        axes.annotate(f"{row.documents:,}", place, (0, 6), textcoords="offset points", ha="center", fontsize=8)
    axes.set(
        title="Is it right as often as it says?", xlabel="Confidence in the answer", ylabel="Answers that are right"
    )
    axes.margins(y=0.12)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid()
    figure.legend(loc="outside lower center", ncols=2)
    yield "calibration", figure
