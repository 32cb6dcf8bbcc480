"""Deal the documents into folds."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from longstory.corpus.folds import make_folds
from longstory.errors import LongstoryError
from longstory.files import write_table


def split(output: Path, *, corpus: Path, **settings: Any) -> None:
    wanted = {"text", "label", "words", "group", "fold", "split"}.intersection(pq.read_schema(corpus).names)
    documents = pd.read_parquet(corpus, columns=list(wanted))
    folds = make_folds(documents, **settings)
    tested = documents["label"].iloc[folds["row"][folds["part"] == "test"]].unique()
    if len(tested) == 1:
        raise LongstoryError(
            f"Every test document is of the class {tested[0]!r}. Put two classes or more in the split."
        )
    write_table(folds, output)
