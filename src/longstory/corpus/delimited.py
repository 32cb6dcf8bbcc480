"""CSV and TSV. Arrow reads while the rows are regular; the strict `csv` parser reads the rest, and names faults."""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator
from functools import reduce
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from longstory.corpus import limits
from longstory.corpus.cells import Batch, Wanted
from longstory.corpus.dialect import Dialect, find_dialect, joins_rows
from longstory.corpus.grid import Layout, Row, body_batches, find_layout
from longstory.errors import LongstoryError

SAMPLE = 2**20  # characters
BLOCK = 2**20  # bytes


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
    if line and dialect in (Dialect(dialect.separator), Dialect(dialect.separator, quote=None)):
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
    above, rest = line - 1, b""
    while block := rest + (more := file.buffer.read(BLOCK)):
        block += b"" if more else b"\n"
        breaks = _line_breaks(block, dialect)
        if len(breaks) < above or not len(breaks):
            return line
        start, end = breaks[above - 1] + 1 if above else 0, breaks[-1] + 1
        table = _regular(block[start:end], file.encoding, dialect, layout) if end > start else None
        if table is None:
            return line
        for row in range(0, len(table), size):
            yield min(size, len(table) - row), dict(zip(layout.columns, table.slice(row, size).columns, strict=True))
        line, above, rest = line + len(breaks) - above, 0, block[end:]
    return None


def _line_breaks(block: bytes, dialect: Dialect) -> np.ndarray:
    """Where the lines of a block's whole rows end. Nowhere if a quote is out of place, which Arrow would pass over."""
    codes = np.frombuffer(block, np.uint8)
    breaks = np.flatnonzero(codes == ord("\n"))
    if 0 in block or (b"\r" in block and block.count(b"\r", 0, -1) != block.count(b"\r\n")):  # UTF-16, or old line ends
        return breaks[:0]
    if not dialect.quote:
        return breaks
    quotes = np.flatnonzero(codes[:-1] == ord('"'))
    outside = np.concatenate([codes[quotes[::2][quotes[::2] > 0] - 1], codes[quotes[1::2] + 1]])
    if outside.tobytes().strip(f'"\r\n{dialect.separator}'.encode()):
        return breaks[:0]
    ends = np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)
    return breaks[: ends[-1] + 1 if len(ends) else 0]


def _regular(block: bytes, encoding: str, dialect: Dialect, layout: Layout) -> pa.Table | None:
    """None unless each row has all its cells, and none is blank or may be the header again."""
    names = [str(number) for number in range(len(layout.columns))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.replace(b"\r\n", b"\n") if b"\r" in block else block),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=8 * BLOCK, column_names=names, encoding=encoding.removesuffix("-sig")
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid, UnicodeError:
        return None
    blank = reduce(pc.and_, (pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)) for cells in table.columns))
    again = reduce(pc.and_, map(pc.equal, table.columns, layout.header, strict=True))
    loose = dialect.separator == "\t" and block.count(b"\t") != len(table) * (len(names) - 1)
    return None if loose or pc.any(pc.or_(blank, again)).as_py() else table
