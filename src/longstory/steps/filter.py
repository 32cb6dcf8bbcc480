"""Read a corpus, keep the documents that take part, and list the others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longstory.corpus.holdout import documents_for
from longstory.parquet import write_table
from longstory.study.dataset import Dataset


def filter(
    *, dataset: dict[str, Any], documents: Path, dropped: Path, data: Path | None = None, test: Sequence[Path] = ()
) -> None:
    dataset = dataset | {"path": data and str(data), "test": str(test[0]) if test else dataset["test"]}
    kept, others, _ = documents_for(Dataset.model_construct(**dataset), data)
    write_table(others, dropped)
    write_table(kept, documents, cautions=kept.attrs.get("cautions", []))
