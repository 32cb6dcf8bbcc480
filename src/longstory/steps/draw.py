"""Draw the tables and figures from a results folder alone."""

from pathlib import Path

from longstory.report.draw import draw_all
from longstory.report.results import Results


def draw(output: Path, *, scores: Path) -> None:
    draw_all(Results(scores.parent))
