"""Deal the documents into folds."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from longstory.corpus.folds import make_folds
from longstory.errors import LongstoryError
from longstory.labels import are_several
from longstory.parquet import write_table


def split(*, documents: Path, dealing: dict[str, Any], folds: Path) -> None:
    wanted = {"text", "label", "words", "group", "fold", "split"}.intersection(pq.read_schema(documents).names)
    corpus = pd.read_parquet(documents, columns=list(wanted))
    table = make_folds(corpus, **dealing)
    tested = corpus["label"].iloc[table["row"][table["part"] == "test"]].unique()
    if len(tested) == 1 and not are_several(tested):
        raise LongstoryError(
            f"Every test document is of the class {tested[0]!r}. Put two classes or more in the split."
        )
    write_table(table, folds, **table.attrs)
