"""CSV and TSV, in the dialect that the file turns out to have."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import multimode
from typing import Any, TextIO

from longstory.corpus import limits
from longstory.corpus.grid import ROWS_ABOVE_HEADER, ROWS_TO_JUDGE, known_names
from longstory.errors import LongstoryError

SEPARATORS = "\t;,|"  # on a tie, the one that prose uses less
NO_SEPARATOR = "\x1f"


def delimited_rows(file: TextIO, path: Path, names: Collection[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_CHARACTERS))
    sample, line = file.readlines(2**21) or [""], 1
    if declared := re.match(r'"?sep=(.)"?\n', sample[0]):  # Excel's hint
        sample[0] = "\n"
    try:
        dialect = _dialect(sample, declared[1] if declared else _separator(sample, names))
        reader = csv.reader(chain(sample, file), strict=True, **dialect)
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.too_long(f"{path}: a cell on or after line {line}") from error
        if "end of data" in str(error):
            raise LongstoryError(
                f"{path} is cut off: the quote that opens on line {line} never closes. Export it again."
            ) from error
        raise LongstoryError(
            f'{path}: the row on line {line} has a stray quote. Inside a quoted text, write " as "".'
        ) from error


def _separator(sample: list[str], names: Collection[str]) -> str:
    """The separator that shows a header, or else cuts the most rows alike, or else explains the most quotes.

    csv.Sniffer counts characters line by line, and so takes the commas of long texts for separators.
    """

    def merit(separator: str) -> tuple[bool, float, int]:
        reader = csv.reader(sample, **_dialect(sample, separator))
        rows = list(islice((cells for cells in reader if "".join(cells).strip()), ROWS_TO_JUDGE)) or [[""]]
        widths = [len(cells) for cells in rows]
        width = max(multimode(widths))
        alike = widths.count(width) / len(widths)
        if separator == NO_SEPARATOR:
            return bool(known_names(rows[0], names)), 0.6, 0
        top = [rows[0], *(cells for cells in rows[:ROWS_ABOVE_HEADER] if len(cells) == width and alike > 0.5)]
        has_header = any(len(cells) > 1 and known_names(cells, names) for cells in top)
        return has_header, alike * (width > 1), -sum(cell.count('"') for cells in rows for cell in cells)

    return max(SEPARATORS + NO_SEPARATOR, key=merit)


def _dialect(sample: list[str], separator: str) -> dict[str, Any]:
    top = islice(csv.reader(sample, delimiter=separator), ROWS_ABOVE_HEADER)
    first = next((cells for cells in top if any(cells[1:])), ["", ""])
    dialect = {"delimiter": separator, "skipinitialspace": all(cell[:1] == " " for cell in first[1:])}
    if separator in ("\t", NO_SEPARATOR) and not _quotes_cells(sample, dialect):
        return dialect | {"quoting": csv.QUOTE_NONE}
    return dialect


def _quotes_cells(sample: list[str], dialect: dict[str, Any]) -> bool:
    """Many programs write TSV with no quoting, so that a quote is just a character."""
    quoted = [line for line in sample if '"' in line]
    if quoted and not any(line.startswith(('"', ' "')) or '\t"' in line or '\t "' in line for line in quoted):
        return False
    try:
        for _ in csv.reader(sample, strict=True, **dialect):
            pass
    except csv.Error as error:
        return "expected after" not in str(error)
    return True
