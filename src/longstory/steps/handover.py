"""Reading what earlier steps wrote."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from longstory.parquet import read_batches
from longstory.pipeline import Fold
from longstory.shorten.document import Shortened, as_spans, join


def read_folds(path: Path, *, repeating: bool = False) -> dict[tuple[int, int], Fold]:
    """By repeat and number. Unless `repeating`, those of the first deal alone."""
    table = pd.read_parquet(path, filters=None if repeating else [("repeat", "==", 0)]).sort_values("row")
    return {(int(repeat), int(number)): Fold.of(own) for (repeat, number), own in table.groupby(["repeat", "fold"])}


def shortened_texts(sources: list[str], shortened: Path) -> Iterator[tuple[int | None, list[Shortened]]]:
    """Each fold with what it keeps of all documents; or, if the strategy learns nothing, None with the only version."""
    parts = (part.to_pydict().values() for part in read_batches(shortened, ["fold", "spans", "text", "length"]))
    for fold, version in groupby((row for part in parts for row in zip(*part, strict=True)), key=itemgetter(0)):
        yield fold, [_kept(source, *row[1:]) for source, row in zip(sources, version, strict=True)]


def _kept(source: str, spans: Any, text: str, length: int) -> Shortened:
    spans = None if spans is None else as_spans(spans)
    return Shortened(text if spans is None else join(source, spans), spans, length)
