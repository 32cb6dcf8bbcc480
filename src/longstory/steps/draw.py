"""Draw the tables and figures from a results folder alone."""

from pathlib import Path
from typing import Any

from longstory.report.draw import draw_all
from longstory.report.results import Results


def draw(*, folder: str, **files: Any) -> None:
    draw_all(Results(Path(folder)))
