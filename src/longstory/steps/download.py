"""Fetch a public corpus."""

from pathlib import Path

from longstory.corpus.download import download as fetch_archive
from longstory.files import write_json


def download(output: Path, *, source: str) -> None:
    # The archive is no declared output, so that a failed job leaves its partial download to resume from.
    write_json({"archive": fetch_archive(source, output.parent).name}, output)
