"""Read a corpus into one table."""

from pathlib import Path
from typing import Any

from longstory.corpus.read import read_corpus
from longstory.files import read_json, write_table
from longstory.study.dataset import Reading


def read(output: Path, *, reading: dict[str, Any], path: Path | None, download: Path | None = None) -> None:
    if download:
        path = download.with_name(read_json(download)["archive"])
    write_table(read_corpus(Reading(**reading), path), output)
