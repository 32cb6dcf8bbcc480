"""Read a corpus, keep the documents that take part, and list the others."""

from pathlib import Path
from typing import Any

from longstory.corpus.filter import filter_corpus
from longstory.corpus.read import read_corpus
from longstory.parquet import write_table
from longstory.study.dataset import Dataset


def filter(*, dataset: dict[str, Any], documents: Path, dropped: Path, data: Path | None = None) -> None:
    settings = Dataset.model_construct(**dataset)
    kept, others = filter_corpus(read_corpus(settings, data), settings)
    write_table(others, dropped)
    write_table(kept, documents)
