"""Reading the tables that steps hand to each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from longstory.shorten.document import as_spans, join


@dataclass(frozen=True)
class Fold:
    """Row numbers of the corpus."""

    number: int
    train: NDArray[np.intp]
    dev: NDArray[np.intp]
    test: NDArray[np.intp]
    groups: NDArray[np.intp]
    """Every row's group."""


def read_folds(path: Path) -> list[Fold]:
    folds = []
    for number, table in pd.read_parquet(path).sort_values("row").groupby("fold"):
        rows = (table["row"][table["part"] == part].to_numpy() for part in ("train", "dev", "test"))
        folds.append(Fold(int(number), *rows, groups=table["group"].to_numpy()))  # type: ignore[misc]
    return folds


def read_parts(path: Path, columns: list[str] | None = None) -> Iterator[pd.DataFrame]:
    """A few rows at a time, since decoding a whole file takes several times its size."""
    return (batch.to_pandas() for batch in read_batches(path, columns))


def read_column(path: Path, name: str) -> list[Any]:
    return [value for part in read_parts(path, [name]) for value in part[name].tolist()]


def read_facts(path: Path) -> dict[Any, Any]:
    return pd.read_parquet(path, columns=[]).attrs


def shortened_texts(sources: list[str], shortened: Path) -> Iterator[tuple[int | None, list[str]]]:
    """Each fold with all documents' texts; or, if the strategy learns nothing, None with the only ones."""
    parts = (part.to_pydict() for part in read_batches(shortened, ["fold", "spans", "text"]))
    rows = (row for part in parts for row in zip(part["fold"], part["spans"], part["text"], strict=True))
    for fold, version in groupby(rows, key=itemgetter(0)):
        both = zip(sources, version, strict=True)
        yield fold, [text if spans is None else join(source, as_spans(spans)) for source, (_, spans, text) in both]


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    return pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False).iter_batches(2048, columns=columns)
