"""CSV and TSV. pandas reads while the rows are regular; the strict `csv` parser reads the rest, and names faults."""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from longstory.corpus import limits
from longstory.corpus.cells import Batch, Wanted
from longstory.corpus.dialect import Dialect, find_dialect, joins_rows
from longstory.corpus.grid import Layout, Row, body_batches, find_layout
from longstory.errors import LongstoryError

SAMPLE = 2**20  # characters
BLOCK = 2**23  # bytes; pandas takes milliseconds to start on each


def delimited_batches(file: io.TextIOWrapper, path: Path, wanted: Wanted) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_CHARACTERS))
    sample = file.readlines(SAMPLE) or [""]
    if declared := re.match(r'"?sep=(.)"?\n', sample[0]):  # Excel's hint
        sample[0] = "\n"
    try:
        dialect = find_dialect(sample, wanted.names, declared[1] if declared else None)
    except csv.Error as error:
        raise _fault(error, path, 1) from error
    if not (layout := find_layout(_rows(chain(sample, file), 1, dialect, path), path, wanted)):
        return
    line: int | None = max(layout.first, 1 + bool(declared))
    if (
        line
        and dialect.separator.isascii()
        and dialect in (Dialect(dialect.separator), Dialect(dialect.separator, quote=None))
    ):
        line = yield from _regular_batches(file, line, dialect, layout, wanted.size)
    if line:
        file.seek(0)
        yield from body_batches(_rows(islice(file, line - 1, None), line, dialect, path), layout, path, wanted)


def _rows(lines: Iterable[str], first: int, dialect: Dialect, path: Path) -> Iterator[Row]:
    reader, line = dialect.reader(lines), first
    try:
        for cells in reader:
            joined = first + reader.line_num - line - 1
            if joined and dialect.separator == "\t" and joins_rows(cells):
                raise LongstoryError(
                    f"{path}: the quote on line {line} would join {joined + 1} lines that each look like a row. "
                    "Remove it, or save the table as CSV or xlsx."
                )
            yield line, cells
            line += joined + 1
    except csv.Error as error:
        raise _fault(error, path, line) from error


def _fault(error: csv.Error, path: Path, line: int) -> LongstoryError:
    if "field limit" in str(error):
        return limits.too_long(f"{path}: a cell on or after line {line}")
    if "end of data" in str(error):
        return LongstoryError(f"{path} is cut off: the quote that opens on line {line} never closes. Export it again.")
    return LongstoryError(f'{path}: the row on line {line} has a stray quote. Inside a quoted text, write " as "".')


def _regular_batches(
    file: io.TextIOWrapper, line: int, dialect: Dialect, layout: Layout, size: int
) -> Generator[Batch, None, int | None]:
    """Returns the line at which it gave up, or None at the end of the file."""
    file.seek(0)
    raw = cast(BinaryIO, file.buffer)
    if not re.fullmatch(rb"([^\r\n\0]*\r?\n)*", b"".join(raw.readline(BLOCK) for _ in range(line - 1))):
        return line
    while (rows := _whole_rows(raw, dialect)) != b"":
        if not rows or (table := _regular(rows, file.encoding, dialect, layout)) is None:
            return line
        for row in range(0, len(table), size):
            yield min(size, len(table) - row), dict(zip(layout.columns, table.slice(row, size).columns, strict=True))
        line += _count(rows, "\n")
    return None


def _whole_rows(file: BinaryIO, dialect: Dialect) -> bytes | None:
    """The next block of rows. None if a quote is out of place, which pandas would pass over, or a line end is odd."""
    pieces = [file.read(BLOCK), file.readline(BLOCK)]
    inside = sum(_count(piece, '"') for piece in pieces) % 2 if dialect.quote else 0
    for more in islice(file, 10_000 * inside):
        pieces.append(more)
        if more.count(b'"') % 2:
            break
    rows = b"".join(pieces)
    rows = rows.replace(b"\r\n", b"\n") if b"\r" in rows else rows
    if b"\0" in rows or b"\r" in rows or len(pieces[1]) == BLOCK:  # UTF-16, old line ends, or an endless line
        return None
    if dialect.quote:
        codes = np.frombuffer(rows, np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        beside = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
        if len(quotes) % 2 or beside.tobytes().strip(f'"\n{dialect.separator}'.encode()):
            return None
    return rows


def _regular(rows: bytes, encoding: str, dialect: Dialect, layout: Layout) -> pa.Table | None:
    """None unless each row has all its cells, and none is blank or the header again."""
    try:
        frame = pd.read_csv(
            io.BytesIO(rows),
            sep=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            encoding=encoding.removesuffix("-sig"),
            header=None,
            dtype=pd.ArrowDtype(pa.large_string()),
            na_filter=False,
            skip_blank_lines=False,
            low_memory=False,
        )
    except ValueError:
        return None
    if frame.shape[1] != len(layout.columns):
        return None
    columns = [pa.array(frame[name]) for name in frame]
    blank = reduce(pc.and_, (pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)) for cells in columns))
    again = reduce(pc.and_, map(pc.equal, columns, layout.header, strict=True))
    if pc.any(pc.or_(blank, again)).as_py():
        return None
    # pandas fills a short row with empty cells, and a tab inside a cell may be a sign of loose quotes.
    padded, is_tab = pc.any(pc.equal(columns[-1], "")).as_py(), dialect.separator == "\t"
    if padded or is_tab:
        inside = sum(pc.sum(pc.count_substring(cells, dialect.separator)).as_py() for cells in columns) if padded else 0
        if _count(rows, dialect.separator) != len(frame) * (len(columns) - 1) + inside or (is_tab and inside):
            return None
    return pa.table(columns, layout.columns)


def _count(block: bytes, character: str) -> int:
    """Faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))
