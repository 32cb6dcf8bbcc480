"""How every figure looks: plain enough for a paper, and clear without colour."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

Named = Iterator[tuple[str, Figure]]

# Okabe and Ito's palette. Each verdict has a shape of its own as well.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#6E6E6E",
)
SERIES = list(zip([BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, "black"], "osD^vPX", strict=True))
VERDICTS = {
    "baseline": ("black", "D"),
    "reference": (PURPLE, "P"),
    "better": (BLUE, "^"),
    "worse": (VERMILION, "v"),
    "equivalent": (GREEN, "s"),
    "inconclusive": (GREY, "o"),
}
WIDTH = 6.5  # inches: the text of a page

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # or every drawing measures all the ticks again to place the title
    "axes.formatter.useoffset": False,  # an offset would stand where the title does
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "figure.dpi": 160,
    "savefig.dpi": "figure",
    "svg.fonttype": "none",
    "svg.hashsalt": "longstory",
    "text.parse_math": False,  # a word or a label may hold a dollar sign
}


def panels(heights: Sequence[float]) -> tuple[Figure, list[Axes]]:
    """A figure of panels, one above the other, on one x-axis. Heights are in inches."""
    figure = Figure(figsize=(WIDTH, sum(heights) + 0.45 * len(heights) + 0.6), layout="constrained")
    axes = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
    return figure, list(axes[:, 0])


def save(figure: Figure, folder: Path, name: str) -> None:
    """As PNG and SVG, from one layout. While it has a layout engine, even "none", savefig draws twice."""
    FigureCanvasAgg(figure)  # one renderer, so that each text is measured once
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(folder / f"{name}.png")
    figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
