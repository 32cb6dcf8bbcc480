"""Writing everything that people read."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib

from longstory.files import read_json, write_json
from longstory.report.figures import figures
from longstory.report.page import page
from longstory.report.results import Results, write_csv
from longstory.report.style import STYLE, save
from longstory.report.tables import tables
from longstory.report.terminal import summary

DRAWN = "data/drawn.json"


def draw_all(results: Results) -> None:
    """What an earlier form of the study drew goes. Any other file there is the user's, and stays."""
    folder = results.folder
    with (
        TemporaryDirectory(prefix=".draft", dir=folder) as name,
        matplotlib.rc_context(STYLE),
        warnings.catch_warnings(),
    ):
        # The SVG keeps a word in any script as text; only the PNG lacks the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draft = Path(name)
        for kind in ("tables", "figures"):
            (draft / kind).mkdir()
            (folder / kind).mkdir(exist_ok=True)
        for table in (made := list(tables(results))):
            table.write(draft / "tables")
        write_csv(results.data("dropped"), draft / "tables/dropped.csv")
        for title, figure in figures(results):
            save(figure, draft / "figures", title)
        for title, text in {
            "report.html": page(results, made, draft / "figures"),
            "ranking.txt": summary(results),
        }.items():
            (draft / title).write_text(text, "utf-8")
        drawn = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*.*"))
        earlier = read_json(folder / DRAWN) if (folder / DRAWN).exists() else []
        for file in [*folder.glob("tables/*"), *folder.glob("figures/*")]:
            if file.relative_to(folder).as_posix() in earlier:
                file.unlink()
        write_json(drawn, folder / DRAWN)
        for title in drawn:
            (draft / title).move(folder / title)
