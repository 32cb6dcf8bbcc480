"""Writing everything that people read."""

import warnings

import matplotlib

from longstory.files import replacing
from longstory.report.figures import figures
from longstory.report.page import page
from longstory.report.results import Results, write_csv
from longstory.report.style import STYLE, save
from longstory.report.summary import summary
from longstory.report.tables import tables


def draw_all(results: Results) -> None:
    """Replaces `tables/` and `figures/` whole, so nothing of an earlier form of the study stays behind."""
    with replacing(results.folder / "tables") as folder:
        folder.mkdir()
        for table in (made := list(tables(results))):
            table.write(folder)
        write_csv(results.data("dropped"), folder / "dropped.csv")
    with replacing(results.folder / "figures") as folder, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The SVG keeps a word in any script as text; only the PNG lacks the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        folder.mkdir()
        for name, figure in figures(results):
            save(figure, folder, name)
    for name, text in {"report.html": page(results, made), "ranking.txt": summary(results)}.items():
        with replacing(results.folder / name) as draft:
            draft.write_text(text, "utf-8")
