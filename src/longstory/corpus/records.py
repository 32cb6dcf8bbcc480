"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from longstory.corpus.annotations import vouched
from longstory.corpus.cells import Batch, Record, Wanted, cell, record_batches
from longstory.corpus.grid import grid_batches
from longstory.corpus.names import part_of
from longstory.corpus.tools import tool_of
from longstory.errors import LongstoryError

DECODER = json.JSONDecoder(strict=False)


def json_batches(file: TextIO, path: Path, wanted: Wanted, *, is_lines: bool) -> Iterator[Batch]:
    lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
    head = [line for line in (next(lines, None), next(lines, None)) if line]
    if len(head) == 2 and head[0][1].lstrip().startswith("{") and head[0][1].rstrip().endswith("}"):
        rows: Any = (_parse(line, path, number) for number, line in chain(head, lines))
    elif head:
        file.seek(0)
        rows = _rows(_parse(file.read(), path, 1), is_lines)
        if rows and all(isinstance(row, list) and dict not in map(type, row) for row in rows):
            yield from grid_batches(enumerate(([*map(cell, row)] for row in rows), 1), path, wanted)
            return
    else:
        return
    yield from record_batches(vouched(map(_record, rows), path, wanted), wanted.size)


def _record(row: Any) -> Record:
    match row:
        case dict():
            return row
        case [str(text), dict(fields)]:  # spaCy's training pairs
            return {"text": text} | fields
    return {"text": row}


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
    if is_record or not isinstance(document, dict) or not document or tool_of(document):
        return [document]
    match document:
        case {"columns": [*columns], "data": [*rows]} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
    values = list(document.values())
    if arrays := {key: rows for key, rows in document.items() if type(rows) is list and rows and type(rows[0]) is dict}:
        if len(arrays) > 1 and all(map(part_of, arrays)):
            return [_record(row) | {"split": key} for key, rows in arrays.items() for row in rows]
        return max(arrays.values(), key=len)
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not all(isinstance(value, dict) for value in values):
        return [document]
    if all(key.isdigit() for key in values[0]):
        return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
    return [{"id": key} | row for key, row in document.items()]
