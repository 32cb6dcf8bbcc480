"""Tables on disk, with facts about their making beside the rows."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from longstory.files import replacing


def write_table(table: pd.DataFrame | pa.Table, path: Path, **facts: Any) -> None:
    table = table if isinstance(table, pa.Table) else pa.Table.from_pandas(table, preserve_index=False)
    metadata = (table.schema.metadata or {}) | {b"PANDAS_ATTRS": json.dumps(facts)}
    with replacing(path) as draft:
        pq.write_table(table.replace_schema_metadata(metadata), draft, row_group_size=2**15, compression="lz4")


def read_facts(path: Path) -> dict[Any, Any]:
    return json.loads(pq.read_schema(path).metadata[b"PANDAS_ATTRS"])


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    """A few rows at a time, since decoding a whole file takes several times its size."""
    with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        yield from file.iter_batches(2048, columns=columns)


def read_column(path: Path, name: str) -> list[Any]:
    return [value for batch in read_batches(path, [name]) for value in batch[name].to_pandas().tolist()]
