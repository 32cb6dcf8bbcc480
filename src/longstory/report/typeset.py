"""One table, as CSV, Markdown and LaTeX."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from longstory.report.results import METRIC_NAMES, write_csv

MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")
LATEX_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
)
HEADINGS = METRIC_NAMES | {"p_holm": "p (Holm)", "p_adjusted": "p (adjusted)", "p_unpaired": "p (unpaired)"}


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    rows: pd.DataFrame

    def write(self, folder: Path) -> None:
        write_csv(self.rows, folder / f"{self.name}.csv")
        caption, cells = self.readable()
        sides = ["left" if self._is_text(name) else "right" for name in cells.columns]

        def latex(text: str) -> str:
            return text.translate(LATEX_SPECIAL)

        def layout(escape: Any, style: str) -> str:
            body, headings = cells.map(escape).to_numpy(), [escape(name) for name in cells.columns]
            return tabulate(body, headings, style, disable_numparse=True, colalign=sides)

        (folder / f"{self.name}.md").write_text(f"{markdown(caption)}\n\n{layout(markdown, 'pipe')}\n", "utf-8")
        float_ = [
            "\\begin{table}",
            "\\centering",
            f"\\caption{{{latex(caption)}}}",
            layout(latex, "latex_raw"),
            "\\end{table}\n",
        ]
        (folder / f"{self.name}.tex").write_text("\n".join(float_), "utf-8")

    def readable(self) -> tuple[str, pd.DataFrame]:
        """The caption, and the cells as text. Intervals join their values, and what never varies moves up."""
        cells = pd.DataFrame({name: [cell(name, value) for value in column] for name, column in self.rows.items()})
        fixed = [
            name for name in ("dataset", "classifier", "budget", "unit") if name in cells and cells[name].nunique() == 1
        ]
        notes = ", ".join(f"{name} {cells.at[0, name]}" for name in fixed if cells.at[0, name])
        for low in [name for name in cells if name in ("low", "difference_low")]:
            value, high = cells.columns[cells.columns.get_loc(low) - 1], low.replace("low", "high")
            intervals = " (" + cells.pop(low) + " to " + cells.pop(high) + ")"
            cells[value] += intervals.where(intervals != " ( to )", "")
        return f"{self.caption}.{f' For {notes}.' if notes else ''}", cells.drop(columns=fixed).rename(columns=heading)

    def _is_text(self, shown: str) -> bool:
        return any(
            heading(name) == shown and not pd.api.types.is_numeric_dtype(column) for name, column in self.rows.items()
        )


def markdown(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def heading(name: str) -> str:
    """A class keeps its name to the letter."""
    if name.startswith("class "):
        return name
    return HEADINGS.get(name) or " ".join(HEADINGS.get(word, word.replace("_", " ")) for word in name.split())


def cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if column in ("p", "p_holm", "p_adjusted", "p_unpaired") and value < 0.001:
        return "<0.001"
    if column.startswith("difference"):
        return f"{value:+z.3f}"
    return f"{value:z.3f}" if abs(value) < 10 else f"{value:,.1f}"
