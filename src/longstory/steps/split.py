"""Deal the documents into folds."""

from pathlib import Path
from typing import Any

import pandas as pd

from longstory.corpus.folds import make_folds
from longstory.files import write_table


def split(output: Path, *, corpus: Path, **settings: Any) -> None:
    write_table(make_folds(pd.read_parquet(corpus), **settings), output)
