"""Reading the tables that steps hand to each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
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


def read_column(corpus: Path, name: str) -> list[str]:
    return pd.read_parquet(corpus, columns=[name])[name].tolist()


def shortened_texts(sources: list[str], shortened: Path) -> Iterator[tuple[int | None, list[str]]]:
    """Each fold with all documents' texts; or, if the strategy learns nothing, None with the only ones."""
    for fold, table in pd.read_parquet(shortened).groupby("fold", dropna=False):
        rows = zip(sources, table["spans"], table["text"].tolist(), strict=True)
        texts = [text if spans is None else join(source, as_spans(spans)) for source, spans, text in rows]
        yield None if pd.isna(fold) else int(fold), texts
