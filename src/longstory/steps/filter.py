"""Keep the documents that take part, and list the others."""

from pathlib import Path
from typing import Any

import pandas as pd

from longstory.corpus.filter import filter_corpus
from longstory.files import write_table
from longstory.steps.tables import read_parts
from longstory.study.dataset import Filtering


def filter(output: Path, *, corpus: Path, filtering: dict[str, Any]) -> None:
    kept, dropped = filter_corpus(pd.concat(read_parts(corpus), ignore_index=True), Filtering(**filtering))
    write_table(dropped, output.with_name("dropped.parquet"))
    write_table(kept, output)
