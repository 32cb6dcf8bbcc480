"""Every kind of table as one stream of batches."""

import json
import os
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from longstory.corpus.cells import Batch, arrow_batch, cell, record_batches
from longstory.corpus.delimited import delimited_rows
from longstory.corpus.grid import Wanted, grid_batches
from longstory.corpus.limits import check_unpacked
from longstory.corpus.names import PARTS, plain
from longstory.corpus.plaintext import open_text
from longstory.errors import LongstoryError
from longstory.progress import log

DELIMITED = (".csv", ".tsv", ".tab")
JSON = (".json", ".jsonl", ".ndjson")
ARROW = (".parquet", ".pq", ".feather", ".arrow", ".ftr")
WORKBOOKS = (".xlsx", ".xlsm")
TABLES = DELIMITED + JSON + ARROW + WORKBOOKS
DOCUMENTS = (".txt", ".text", ".md", "")
HIDDEN = (".", "__MACOSX", "~$")
DECODER = json.JSONDecoder(strict=False)


def batches(path: Path, wanted: Wanted) -> Iterator[Batch]:
    """The rows of a file or folder, in order."""
    check_exists(path)
    kind = _kind(path)
    try:
        if path.is_dir():
            yield from _folder(path, wanted)
        elif kind in ARROW:
            yield from _arrow(path, wanted.size)
        elif kind in WORKBOOKS:
            yield from grid_batches(enumerate(_sheet(path), 1), path, wanted)
        elif kind in DELIMITED + JSON + DOCUMENTS:
            with open_text(path) as file:
                if not _is_unicode(file):
                    log.info(f"{path.name} is read as {file.encoding}. If that is wrong, save it as UTF-8.")
                if kind in JSON:
                    yield from _json(file, path, wanted)
                else:
                    yield from grid_batches(delimited_rows(file, path, wanted.names), path, wanted)
        else:
            raise LongstoryError(
                f"Cannot read {path}. Give CSV, TSV, JSON, JSON Lines (each may be gzipped), Parquet, "
                "Feather, xlsx, or a folder that holds a folder of text files for each class."
            )
    except RecursionError as error:
        raise LongstoryError(f"{path} is nested too deeply to be a table. Give one record a row.") from error
    except OSError as error:
        raise LongstoryError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error


def check_exists(path: Path) -> None:
    if not path.exists():
        raise LongstoryError(f"There is no {path}. Check the name; it is relative to {Path.cwd()}.")


def _kind(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).suffix.lower()


def _json(file: TextIO, path: Path, wanted: Wanted) -> Iterator[Batch]:
    lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
    head = [line for line in (next(lines, None), next(lines, None)) if line]
    if len(head) == 2 and head[0][1].lstrip().startswith("{") and head[0][1].rstrip().endswith("}"):
        rows: Any = (_parse(line, path, number) for number, line in chain(head, lines))
    elif head:
        file.seek(0)
        rows = _rows(_parse(file.read(), path, 1), _kind(path) != ".json")
        if rows and all(isinstance(row, list) for row in rows):
            yield from grid_batches(enumerate(([*map(cell, row)] for row in rows), 1), path, wanted)
            return
    else:
        return
    yield from record_batches((row if isinstance(row, dict) else {"text": row} for row in rows), wanted.size)


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        line += text.count("\n", 0, min(error.pos, len(text.rstrip())))
        if error.msg.startswith("Unterminated") or not any(end in text[error.pos :] for end in "]}"):
            raise LongstoryError(f"{path} is cut off, or not JSON, on line {line}. Export it again.") from error
        raise LongstoryError(f"{path}: line {line} is not valid JSON ({error.msg}). Correct it.") from error


def _rows(document: Any, is_record: bool) -> list[Any]:
    """The rows of a JSON document: an array, a wrapped array, or any layout that pandas writes."""
    if isinstance(document, list):
        return document
    if is_record or not isinstance(document, dict) or not document:
        return [document]
    match document:
        case {"columns": [*columns], "data": [*rows]} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
    values = list(document.values())
    if arrays := [value for value in values if isinstance(value, list) and value and type(value[0]) is dict]:
        return max(arrays, key=len)
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not all(isinstance(value, dict) for value in values):
        return [document]
    if all(key.isdigit() for key in values[0]):
        return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
    return [{"id": key} | row for key, row in document.items()]


def _arrow(path: Path, size: int) -> Iterator[Batch]:
    try:
        if _kind(path) in (".parquet", ".pq"):
            stored = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False).iter_batches(size)
        else:
            file = pa.ipc.open_file(pa.OSFile(str(path)))
            stored = map(file.get_batch, range(file.num_record_batches))
        for batch in stored:
            yield from (arrow_batch(batch[start : start + size]) for start in range(0, len(batch), size))
    except pa.ArrowException as error:
        raise LongstoryError(f"{path} is cut off or is not what its name says. Export it again.") from error


def _sheet(path: Path) -> list[list[str]]:
    """The sheet that holds the most text."""
    try:
        with zipfile.ZipFile(path) as packed:
            check_unpacked(path, sum(member.file_size for member in packed.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names)
            cells = {sheet.name: _unmerged(sheet) for sheet in sheets}
    except (zipfile.BadZipFile, CalamineError) as error:
        raise LongstoryError(f"{path} is cut off, locked or not a workbook. Save it again as xlsx.") from error
    name = max(cells, key=lambda name: sum(len(str(value)) for row in cells[name] for value in row))
    if sum(map(bool, cells.values())) > 1:
        log.info(f"{path.name} has several sheets. Only {name!r}, which holds the most text, is read.")
    return [
        [str(value).upper() if isinstance(value, bool) else cell(value).replace("\r\n", "\n") for value in row]
        for row in cells[name]
    ]


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell merged down several rows holds for each, but for a row that has nothing of its own."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(value != "" for value in row):
                row[left] = rows[top][left]
    return rows


def _folder(folder: Path, wanted: Wanted) -> Iterator[Batch]:
    """CLASS/NAME.txt, SPLIT/CLASS/NAME.txt, unlabelled NAME.txt, or the folder's only table."""
    kinds = {file: _kind(file) for file in _visible_files(folder)}
    documents = [file for file, kind in kinds.items() if kind in DOCUMENTS or kind[1:].isdigit()]
    documents = [file for file in documents if len(file.parts) > 1] or documents
    tables = [file for file, kind in kinds.items() if kind in TABLES]
    if len(tables) == 1 and all(file.stem.upper() in ("README", "LICENSE") for file in documents):
        yield from batches(folder / tables[0], wanted)
        return
    if len(documents) <= len(tables):
        mend = f"Give one file, such as {folder / tables[0]}." if tables else "Put each in CLASS/NAME.txt."
        raise LongstoryError(f"{folder} is not a folder of documents. {mend}")
    if others := sorted(kinds.keys() - documents):
        log.info(f"{folder.name}: {len(others):,} other files, such as {others[0]}, are left out.")
    yield from record_batches(_documents(folder, documents), wanted.size)


def _visible_files(folder: Path) -> list[Path]:
    """Their places in the folder, in order. Links to folders are followed at the top alone."""

    def walk(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        for entry in list(os.scandir(folder.joinpath(*parts))):
            if entry.name.startswith(HIDDEN):
                continue
            if entry.is_dir(follow_symlinks=not parts):
                yield from walk((*parts, entry.name))
            elif entry.is_file():
                yield (*parts, entry.name)

    return [Path(*parts) for parts in sorted(walk(()))]


def _documents(folder: Path, documents: list[Path]) -> Iterator[dict[str, str]]:
    has_split = all(len(file.parts) > 2 and plain(file.parts[0]) in PARTS for file in documents)
    recoded = []
    for file in documents:
        with open_text(folder / file) as text:
            if not _is_unicode(text):
                recoded.append(f"{file} ({text.encoding})")
            levels = zip(("split", "label") if has_split else ("label",), file.parts[:-1], strict=False)
            yield {"id": file.as_posix(), "text": text.read(), **dict(levels)}
    if recoded:
        log.info(f"{folder.name}: files read in an older encoding: {len(recoded):,}, such as {recoded[0]}.")


def _is_unicode(file: TextIO) -> bool:
    return file.encoding.lower().startswith(("utf", "ascii"))
