"""Fetches a public corpus as one archive."""

from dataclasses import dataclass
from pathlib import Path

lazy import pooch

from longstory.errors import LongstoryError


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str


ARCHIVES = {
    "imdb": Archive(
        "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
    ),
    "indosum": Archive(
        "https://drive.usercontent.google.com/download?id=1OgYbPfXFAv3TbwP1Qcwt_CC9cVWSJaco&export=download&confirm=t",
        "34e5c504f711dd8ec0e87dbf10eb1dbaefca86717194f95a14476afeb8810108",
    ),
}


def download(source: str, archive: Path) -> None:
    """Does nothing if `archive` is there and whole."""
    url, name = ARCHIVES[source].url, archive.name
    try:
        pooch.create(
            archive.parent, "", registry={name: ARCHIVES[source].sha256}, urls={name: url}, retry_if_failed=2
        ).fetch(name)
    except (OSError, ValueError) as error:
        fault = "what arrived has the wrong checksum" if type(error) is ValueError else str(error)[:80]
        raise LongstoryError(
            f"Could not download {source}: {fault}.\n"
            f"Run again, or download {url} yourself and give it as `path` beside `source: {source}`."
        ) from error
