"""Reading what earlier steps wrote."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import pandas as pd

from longstory.parquet import read_batches
from longstory.pipeline import Fold
from longstory.shorten.document import as_spans, join


def read_folds(path: Path, *, repeating: bool = False) -> dict[tuple[int, int], Fold]:
    """By repeat and number. Unless `repeating`, those of the first deal alone."""
    table = pd.read_parquet(path, filters=None if repeating else [("repeat", "==", 0)]).sort_values("row")
    return {(int(repeat), int(number)): Fold.of(own) for (repeat, number), own in table.groupby(["repeat", "fold"])}


def shortened_texts(sources: list[str], shortened: Path) -> Iterator[tuple[int | None, list[str]]]:
    """Each fold with all documents' texts; or, if the strategy learns nothing, None with the only ones."""
    parts = (part.to_pydict() for part in read_batches(shortened, ["fold", "spans", "text"]))
    rows = (row for part in parts for row in zip(part["fold"], part["spans"], part["text"], strict=True))
    for fold, version in groupby(rows, key=itemgetter(0)):
        both = zip(sources, version, strict=True)
        yield fold, [text if spans is None else join(source, as_spans(spans)) for source, (_, spans, text) in both]
