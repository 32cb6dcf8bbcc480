"""Finds the table in rows of cells: under a title, between blank rows, with or without a header."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import batched, dropwhile, islice, repeat, tee, zip_longest
from pathlib import Path
from statistics import median, multimode

from longstory.corpus.cells import Batch, Wanted
from longstory.corpus.names import LABEL_NAMES, OPTIONAL, TEXT_NAMES, option, plain
from longstory.errors import LongstoryError
from longstory.progress import log

ROWS_TO_JUDGE = 100
ROWS_ABOVE_HEADER = 20
LONGEST_NAME = 64
NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d")
SENTENCE = re.compile(r"\w{4}[.…]+$|[!。！]$")  # and not an abbreviation, such as "Ref. no."

type Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """As it is written, or blank cells if there is none."""
    columns: list[str]
    first: int
    """The line on which the rows under the header start."""
    needed: int
    """The cells that a row must have."""


def grid_batches(rows: Iterable[Row], path: Path, wanted: Wanted) -> Iterator[Batch]:
    """The numbered rows under the header."""
    rows, ahead = tee(rows)
    layout = find_layout(ahead, path, wanted)
    del ahead  # or it would hold on to every row
    if layout:
        yield from body_batches(dropwhile(lambda row: row[0] < layout.first, rows), layout, path, wanted)


def find_layout(rows: Iterable[Row], path: Path, wanted: Wanted) -> Layout | None:
    """From the first rows. None if there is nothing in them."""
    head = list(islice((row for row in rows if _filled(row[1])), ROWS_TO_JUDGE))
    if not head:
        return None
    at = _find_header([cells for _, cells in head], wanted.names)
    if at is not None and not _is_header(head[at], path, wanted.names):
        at = None
    if at is None:
        width = max(multimode(len(cells) for _, cells in head))
        # With no header to stand above, a short first row may as well be a document as a title.
        above = 0 if wanted.every_row else next(n for n, (_, cells) in enumerate(head) if len(cells) >= width)
        header, first = [""] * width, head[above][0] if above else 1
        needed = max(multimode(_extent(cells) for _, cells in head))
        log.info(f"{path.name} has no header, so its columns are called column_1, column_2 and so on.")
    else:
        above, header, first = at, head[at][1], head[at][0] + 1
        needed = _extent(header)
    if above:
        log.info(f"{path.name}: the table starts on line {head[above][0]}; what stands above is left out.")
    return Layout(header, _name_columns(header, path), first, needed)


def body_batches(body: Iterator[Row], layout: Layout, path: Path, wanted: Wanted) -> Iterator[Batch]:
    rows = _checked(body, layout.header, layout.needed, path, wanted.every_row)
    for batch in batched(rows, min(wanted.size, 2000), strict=False):
        yield len(batch), dict(zip(layout.columns, zip_longest(*batch), strict=False))


def _checked(body: Iterator[Row], header: list[str], needed: int, path: Path, blanks: bool) -> Iterator[list[str]]:
    waiting = 0  # blank rows; empty lines at the very end are none
    for line, cells in body:
        if repeated := cells == header and _filled(cells):
            log.info(f"{path.name}: line {line} repeats the header, and is no document.")
        if repeated or not _filled(cells):
            waiting += blanks
        if not cells:
            continue
        yield from repeat([""] * len(header), waiting)
        waiting = 0
        if repeated or not _filled(cells):
            continue
        if len(cells) < needed and not any(_filled(later) for _, later in body):
            raise LongstoryError(
                f"{path} is cut off: its last row, on line {line}, has {len(cells)} of {needed} cells. "
                "Export it again, or remove that row."
            )
        if len(cells) < needed or (len(cells) > len(header) and _filled(cells[len(header) :])):
            raise LongstoryError(
                f"{path}: line {line} has {len(cells)} cells where the table has {needed}. Put quotes "
                "around a text that holds separators or line breaks, and give it one label, not several."
            )
        yield cells


def _is_header(row: Row, path: Path, names: Collection[str]) -> bool:
    """Whether a short row above long ones holds names, and not a short document. In doubt, it asks."""
    line, cells = row[0], [cell.strip() for cell in row[1] if cell.strip()]
    if known_names(cells, names):
        return True
    if any(SENTENCE.search(cell) for cell in cells):
        return False
    if len(cells) > 1:
        return True
    if path.suffix.lower() == ".txt" or "column_1" in names:
        return False
    if not (cells[0].isidentifier() and cells[0].islower()):
        raise LongstoryError(
            f"Is {cells[0]!r}, on line {line} of {path}, a document or the column's name?\n"
            f"For a name give --text {shlex.quote(cells[0])}, and for a document {option('text', 'column_1')}."
        )
    log.info(f"{path.name}: {cells[0]!r} is taken for the column's name. If it is a document, give --text column_1.")
    return True


def known_names(cells: list[str], names: Collection[str]) -> int:
    """How many familiar column names a row holds, if it could be a header at all."""
    if any(len(cell.strip()) > LONGEST_NAME and cell.strip() not in names for cell in cells):
        return 0
    known = {*TEXT_NAMES, *LABEL_NAMES, *OPTIONAL, *map(plain, names)}
    return len(known & {plain(cell) for cell in cells})


def _find_header(rows: list[list[str]], names: Collection[str]) -> int | None:
    """The header's row: the one with familiar names, or else a short one above the first row of data."""
    usual = max(multimode(map(_filled, rows)))
    known = [known_names(cells, names) for cells in rows[:ROWS_ABOVE_HEADER]]
    if max(known) >= 2:
        return known.index(max(known))
    if rows[0] == [str(n) for n in range(len(rows[0]))] and usual > 1:  # pandas' names for unnamed columns
        return 0
    if known[0] and usual == 1:
        return 0
    candidates = []
    for at, cells in enumerate(rows[:ROWS_ABOVE_HEADER]):
        if _filled(cells) < max(min(usual, 2), usual // 2) and _longest(cells) < 4 * LONGEST_NAME:
            continue  # a title
        # Under `text,spam` the word spam comes again, so a familiar name is judged by itself.
        judged = [cell if known_names([cell], names) else "" for cell in cells] if known[at] else cells
        if _longest(cells) > LONGEST_NAME or _recurs(judged, [row for row in rows[at + 1 :] if row != cells]):
            break
        if not any(NUMBER.fullmatch(cell.strip()) for cell in judged):
            candidates.append(at)
    if named := [at for at in candidates if known[at]]:
        return named[0]
    if median(map(_longest, rows)) > LONGEST_NAME:
        # Beside long documents a header stands out; of several short rows, it is the fullest and last.
        return max(candidates, key=lambda at: (_filled(rows[at]), at * (usual > 1)), default=None)
    first = next(at for at, cells in enumerate(rows) if _filled(cells) >= min(usual, 2))
    return first if first in candidates and usual > 1 else None


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a value comes again in its own column, as labels do and names do not."""
    values = [cell.strip() for cell in cells]
    return any(a and a == b.strip() for row in below for a, b in zip(values, row, strict=False))


def _name_columns(header: list[str], path: Path) -> list[str]:
    columns: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        if plain(name) in columns:
            log.info(f"{path.name} has {name!r} twice, so the later one is called column_{number}.")
            name = f"column_{number}"
        columns[plain(name) if plain(name) not in columns else str(number)] = name
    return list(columns.values())


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def _extent(cells: list[str]) -> int:
    return max(n for n, cell in enumerate(cells, 1) if cell.strip())


def _longest(cells: list[str]) -> int:
    return max(len(cell.strip()) for cell in cells)
