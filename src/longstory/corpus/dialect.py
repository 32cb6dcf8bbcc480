"""Which separator and which quoting a delimited file uses.

csv.Sniffer takes the commas of long texts for separators, and DuckDB's sniffer takes a first document for a header
and joins the rows between two loose quotes. So each likely dialect is tried on the first rows.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import multimode
from typing import Any

from longstory.corpus.grid import ROWS_ABOVE_HEADER, ROWS_TO_JUDGE, known_names

SEPARATORS = "\t;,|"  # on a tie, the one that prose uses less
NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    backslashes: bool = False
    """A backslash escapes a quote, as Spark, R and MySQL write."""
    padded: bool = False
    """A space follows each separator."""

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        if self.backslashes:
            # Not every writer doubles the backslashes that escape nothing, and the parser would drop those.
            lone = re.compile(rf"(\\[\\\"'\n{self.separator}])|\\")
            lines = (lone.sub(lambda found: found[1] or "\\\\", line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar="\\" if self.backslashes else None,
            skipinitialspace=self.padded,
            strict=strict,
        )


def find_dialect(sample: list[str], names: Collection[str], declared: str | None) -> Dialect:
    """The separator is the one that shows a header, or else cuts the most rows alike, or else explains most quotes."""
    head = sample[: 3 * ROWS_TO_JUDGE]

    def merit(separator: str) -> tuple[bool, float, int]:
        if separator != NO_SEPARATOR and not any(separator in line for line in head):
            return False, 0, 0
        reader = _quoting(head, separator).reader(sample, strict=False)
        rows = list(islice((cells for cells in reader if "".join(cells).strip()), ROWS_TO_JUDGE)) or [[""]]
        widths = [len(cells) for cells in rows]
        width = max(multimode(widths))
        alike = widths.count(width) / len(widths)
        if separator == NO_SEPARATOR:
            return bool(known_names(rows[0], names)), 0.6, 0
        top = [rows[0], *(cells for cells in rows[:ROWS_ABOVE_HEADER] if len(cells) == width and alike > 0.5)]
        has_header = any(len(cells) > 1 and known_names(cells, names) for cells in top)
        return has_header, alike * (width > 1), -sum(cell.count('"') for cells in rows for cell in cells)

    # A first line of familiar names alone leaves no doubt, and saves the trials.
    evident = (each for each in SEPARATORS if 1 < known_names(cells := sample[0].split(each), names) == len(cells))
    return _quoting(sample, declared or next(evident, None) or max(SEPARATORS + NO_SEPARATOR, key=merit))


def _quoting(sample: list[str], separator: str) -> Dialect:
    top = islice(csv.reader(sample, delimiter=separator), ROWS_ABOVE_HEADER)
    first = next((cells for cells in top if any(cells[1:])), ["", ""])
    usual, text = Dialect(separator, padded=all(cell[:1] == " " for cell in first[1:])), "".join(sample)
    starts = [line[:2].lstrip(" ")[:1] for line in sample]

    def opening(quote: str) -> int:
        return starts.count(quote) + text.count(separator + " " * usual.padded + quote)

    # On a tie the earlier one wins, so a rival stands first only where there is a sign of it.
    rivals, doubles, bare = [usual], opening('"'), separator in ("\t", NO_SEPARATOR)
    if singles := opening("'"):
        likely = not doubles and (2 * singles >= len(sample) or "''" in text)
        rivals.insert(not likely, replace(usual, quote="'"))
    for each in list(rivals) if "\\" in text else ():
        if (quoted := f"\\{each.quote}" in text) or f"\\{separator}" in text:
            likely = quoted and f"{each.quote}{each.quote}" not in text and bool(doubles or singles or not bare)
            rivals.insert(rivals.index(each) + (not likely), replace(each, backslashes=True))
    read: dict[Dialect, int] = {}
    for each in rivals if len(rivals) > 1 else ():
        read[each] = _lines_read(sample, each)
        if read[each] == len(sample):
            break
    best = max(read, key=read.__getitem__, default=usual)
    # Many programs write TSV with no quoting, so that a quote is just a character.
    may_be_bare = bare and best.quote == '"' and '"' in text
    if may_be_bare and not ((doubles or best.backslashes) and _quotes_cells(sample, best, doubles)):
        return replace(usual, quote=None)
    return best


def _lines_read(sample: list[str], dialect: Dialect) -> int:
    """The lines that rows of the usual width take up, as far as the first fault."""
    reader, lines, done = dialect.reader(sample), Counter[int](), 0
    with suppress(csv.Error):
        for cells in reader:
            lines[len(cells)] += reader.line_num - done
            done = reader.line_num
    return max((count for width, count in lines.items() if width > (dialect.separator != NO_SEPARATOR)), default=0)


def _quotes_cells(sample: list[str], dialect: Dialect, opening: int) -> bool:
    """Not if a quote closes in the middle of a cell, nor if all that quotes would do is join whole rows."""
    reader, joins, done = dialect.reader(sample), 0, 0
    try:
        for cells in reader:
            joins, done = joins + joins_rows(cells), reader.line_num
    except csv.Error as error:
        if "expected after" in str(error):
            return False
        tabs = [line.count("\t") for line in sample[done:] if line != "\n"]  # after a quote that never closes
        joins += len(tabs) > 1 and min(tabs) == max(tabs) > 0
    return joins < max(opening, 1)


def joins_rows(cells: list[str]) -> bool:
    """Whether a row of TSV is rather several, between two quotes that have nothing to do with each other."""
    row = "\t".join(cells)
    if "\n" not in row or not any("\t" in cell and '"' not in cell for cell in cells):
        return False
    return all(line.count("\t") == len(cells) - 1 for line in row.split("\n"))
