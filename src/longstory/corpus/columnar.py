"""Parquet, Feather and Arrow, with the class names that Hugging Face's `datasets` keeps beside them."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from longstory.corpus.annotations import tool_of, vouched
from longstory.corpus.cells import Batch, Wanted, arrow_batch, record_batches
from longstory.corpus.limits import check_unpacked
from longstory.errors import LongstoryError

BATCH_BYTES = 2**26


def columnar_batches(path: Path, wanted: Wanted) -> Iterator[Batch]:
    try:
        tables = _tables(path, min(wanted.size, 2000))
        if (first := next(tables, None)) is None:
            return
        if tool_of(first.slice(0, 1).to_pylist()[0]):
            records = (record for table in chain([first], tables) for record in table.to_pylist())
            yield from record_batches(vouched(records, path, wanted), wanted.size)
        else:
            yield from map(arrow_batch, chain([first], tables))
    except (pa.ArrowException, OSError, json.JSONDecodeError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise LongstoryError(f"{path} is cut off or is not what its name says. Export it again.") from error


def _tables(path: Path, size: int) -> Iterator[pa.Table]:
    with pa.OSFile(str(path)) as file:
        mark = file.read(6)
        file.seek(0)
        if mark.startswith(b"PAR1"):
            stored = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            groups = map(stored.metadata.row_group, range(stored.num_row_groups))
            check_unpacked(path, sum(group.total_byte_size for group in groups))
            # A repeated text is stored once, so only the rows themselves show how many fit in memory.
            row_bytes = max((first.nbytes // len(first) for first in islice(stored.iter_batches(8), 1)), default=0)
            schema, batches = stored.schema_arrow, stored.iter_batches(min(size, BATCH_BYTES // (row_bytes + 1) + 1))
        elif mark == b"ARROW1":
            stored = pa.ipc.open_file(file)
            schema, batches = stored.schema, map(stored.get_batch, range(stored.num_record_batches))
        else:  # what save_to_disk writes
            batches = pa.ipc.open_stream(file)
            schema = batches.schema
        classes, unpacked = _class_names(schema, path), 0
        for batch in batches:
            check_unpacked(path, unpacked := unpacked + batch.nbytes)
            for start in range(0, len(batch), size):
                table = pa.table(batch[start : start + size])
                for column, names in classes.items():
                    named = pa.array([_named(number, names, path) for number in table[column].to_pylist()])
                    table = table.set_column(table.column_names.index(column), column, named)
                yield table


def _class_names(schema: pa.Schema, path: Path) -> dict[str, list[str]]:
    """For each column of class numbers, or of lists of them."""
    info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    if not info and (beside := path.with_name("dataset_info.json")).is_file():
        info = json.loads(beside.read_bytes())
    found = {}
    for column, feature in (info.get("features") or {}).items():
        match feature:
            case {"names": [*names]} | {"feature": {"names": [*names]}} | [{"names": [*names]}]:
                found[column] = names
    return {column: names for column, names in found.items() if column in schema.names}


def _named(number: Any, names: list[str], path: Path) -> Any:
    """-1 is no label."""
    if isinstance(number, list):
        return [_named(each, names, path) for each in number if each != -1]
    if not isinstance(number, int | float):
        return number
    if number >= len(names):
        raise LongstoryError(f"{path} has the class number {number} but names {len(names)} classes. Export it again.")
    return names[int(number)] if number >= 0 else None
