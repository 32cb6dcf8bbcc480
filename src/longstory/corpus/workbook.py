"""An Excel workbook's sheet of documents."""

import io
import re
import zipfile
import zlib
from itertools import pairwise
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from longstory.corpus import limits
from longstory.corpus.cells import cell
from longstory.errors import LongstoryError
from longstory.progress import log

FILLED_CELL = rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Z]{1,3})(\d+)["'][^>]*(?<!/)>"""
STRAY_ROWS, STRAY_COLUMNS = 1000, 100  # empty ones, past which a cell is no part of the table


def sheet_rows(path: Path) -> list[list[str]]:
    """Of the visible sheet that holds the most text."""
    try:
        with CalamineWorkbook.from_object(_without_far_cells(path)) as book:
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
            hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
            cells = {name: _unmerged(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
        raise LongstoryError(f"{path} is cut off, locked or not a workbook. Save it again as xlsx.") from error
    if hidden:
        log.info(f"{path.name}: hidden sheets, such as {hidden[0]!r}, are not read. Unhide one to have it read.")
    if not cells:
        return []
    name = max(cells, key=lambda name: sum(len(str(value)) for row in cells[name] for value in row))
    if sum(map(bool, cells.values())) > 1:
        log.info(f"{path.name} has several sheets. Only {name!r}, which holds the most text, is read.")
    return [
        [str(value).upper() if isinstance(value, bool) else cell(value).replace("\r\n", "\n") for value in row]
        for row in _without_side_notes(cells[name], path)
    ]


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell merged down several rows holds for each, but for a row that has nothing of its own."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(value != "" for value in row):
                row[left] = rows[top][left]
    return rows


def _without_side_notes(rows: list[list[Any]], path: Path) -> list[list[Any]]:
    """Lone cells to the right of the table, past an empty column."""
    filled = [len(column) - column.count("") for column in zip(*rows, strict=True)]
    last = max((at for at, count in enumerate(filled) if count > 1), default=len(filled))
    if 0 not in filled[last:]:
        return rows
    width = filled.index(0, last)
    log.info(f"{path.name}: lone cells to the right of the table are left out: {sum(filled[width:]):,}.")
    rows = [row[:width] for row in rows]
    while rows[-1].count("") == width:
        rows.pop()
    return rows


def _without_far_cells(path: Path) -> Path | io.BytesIO:
    """calamine sets aside memory for every cell between A1 and the farthest, so one in the last row takes gigabytes."""
    with zipfile.ZipFile(path) as packed:
        limits.check_unpacked(path, sum(member.file_size for member in packed.infolist()))
        sheets = (name for name in packed.namelist() if re.search(r"worksheets/[^/]+\.xml$", name))
        trimmed = {name: xml for name in sheets if (xml := _trimmed(packed.read(name), path))}
        if not trimmed:
            return path
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as book:
            for name in dict.fromkeys(packed.namelist()):
                book.writestr(name, trimmed.get(name) or packed.read(name))
    copy.seek(0)
    return copy


def _trimmed(xml: bytes, path: Path) -> bytes | None:
    """A sheet without its far cells, if it is mostly empty because of them."""
    places = re.findall(FILLED_CELL, xml)
    columns = {name: sum((c - 64) * 26**n for n, c in enumerate(name[::-1])) for name in {name for name, _ in places}}
    rows = {int(row) for _, row in places}
    if max(rows, default=0) * max(columns.values(), default=0) <= 10 * len(places) + 10_000:
        return None
    bottom, right = _edge(rows, STRAY_ROWS), _edge(set(columns.values()), STRAY_COLUMNS)
    if bottom * right - len(places) > limits.EMPTY_CELLS:
        raise limits.OverLimit(
            f"{path} has a sheet with over {limits.EMPTY_CELLS:,} empty cells among its filled ones. "
            "Copy the table to a workbook of its own."
        )
    if not (far := {(name, row) for name, row in places if int(row) > bottom or columns[name] > right}):
        return None
    log.info(
        f"{path.name}: cells far from the table are left out: {len(far):,}, such as {b''.join(min(far)).decode()}."
    )
    return re.sub(
        FILLED_CELL + rb"(?s:.*?)</(?:\w+:)?c>", lambda found: b"" if found.groups() in far else found[0], xml
    )


def _edge(used: set[int], gap: int) -> int:
    return next((at for at, later in pairwise(sorted(used)) if later - at > gap), max(used))
