"""Read a corpus into one table."""

from pathlib import Path
from typing import TYPE_CHECKING

from longstory.corpus.read import read_corpus
from longstory.files import read_json, write_table

if TYPE_CHECKING:
    from longstory.study.dataset import Reading


def read(output: Path, *, reading: "Reading", path: Path | None, download: Path | None = None) -> None:
    if download:
        path = download.with_name(read_json(download)["archive"])
    write_table(read_corpus(reading, path), output)
