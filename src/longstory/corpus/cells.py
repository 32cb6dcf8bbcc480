"""What every format is read into: a few rows at a time, as columns of strings."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import batched, chain
from typing import Any

import pyarrow as pa

# The number of rows, and each column's cells, as a sequence or an Arrow array. None is a missing cell.
Batch = tuple[int, dict[str, Any]]
Record = dict[str, Any]
BETWEEN = "\n"  # the items of a list in one cell, such as a document's several labels


@dataclass(frozen=True)
class Wanted:
    """What the caller expects of a table."""

    names: Collection[str] = ()
    """Its columns, which help to find the header."""
    size: int = 20_000
    """Rows at a time, at most."""
    every_row: bool = False
    """Keep each row, blank or repeated, for output that must line up with the input."""
    encoding: str | None = None
    """Of its text files. By default it is detected."""


def record_batches(records: Iterable[Record], size: int) -> Iterator[Batch]:
    for batch in batched(map(_flat, records), min(size, 2000), strict=False):
        yield len(batch), {name: [row.get(name) for row in batch] for name in dict.fromkeys(chain(*batch))}


def batch_records(batch: Batch) -> Iterator[Record]:
    """The other way round."""
    columns = {
        name: cells if isinstance(cells, list | tuple) else cells.to_pylist() for name, cells in batch[1].items()
    }
    return ({name: cells[row] for name, cells in columns.items()} for row in range(batch[0]))


def arrow_batch(table: pa.Table) -> Batch:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    table.validate(full=True)  # that its strings are UTF-8
    as_printed = (pa.types.is_string, pa.types.is_large_string, pa.types.is_integer)
    return len(table), {
        name.strip(): cells if any(test(cells.type) for test in as_printed) else [*map(cell, cells.to_pylist())]
        for name, cells in zip(table.column_names, table.columns, strict=True)
    }


def cell(value: Any) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            # Spreadsheets, and columns with gaps, hold whole numbers as floats.
            return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
        case bytes():
            return value.decode(errors="backslashreplace")
        case list():
            return BETWEEN.join(map(cell, value)) if value else BETWEEN
    return str(value)


def _flat(fields: Record, prefix: str = "") -> dict[str, str]:
    """Nested fields get dotted names."""
    record: dict[str, str] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            record |= _flat(value, f"{prefix}{name.strip()}.")
        else:
            record[prefix + name.strip()] = cell(value)
    return record
