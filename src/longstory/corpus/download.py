"""Fetches a public corpus as one archive."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import requests
from filelock import FileLock

from longstory.errors import LongstoryError
from longstory.progress import Progress, log

ATTEMPTS = 3
LARGEST_BYTES = 500 * 10**6


@dataclass(frozen=True)
class Archive:
    name: str
    url: str
    sha256: str


ARCHIVES = {
    "imdb": Archive(
        "aclImdb_v1.tar.gz",
        "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
    ),
    "indosum": Archive(
        "indosum.tar.gz",
        "https://drive.usercontent.google.com/download?id=1OgYbPfXFAv3TbwP1Qcwt_CC9cVWSJaco&export=download&confirm=t",
        "34e5c504f711dd8ec0e87dbf10eb1dbaefca86717194f95a14476afeb8810108",
    ),
}


def download(source: str, folder: Path) -> Path:
    """The verified archive of `source` in `folder`. An interrupted download goes on where it stopped."""
    archive = ARCHIVES[source]
    whole, part = folder / archive.name, folder / f"{archive.name}.part"
    mend = f"download {archive.url} yourself and give it as `path` beside `source: {source}`."
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{archive.name}.lock"):
        if _is_intact(whole, archive):
            return whole
        for _ in range(ATTEMPTS):
            try:
                resumed = _fetch(archive, part)
            except requests.RequestException as error:
                status = error.response is not None and error.response.status_code
                fault = f"the server answered {status}" if status else "the connection failed"
                continue
            if _is_intact(part, archive):
                return part.replace(whole)
            part.unlink()
            fault = "what arrived has the wrong checksum"
            if not resumed:
                break
    raise LongstoryError(f"Could not download {source}: {fault}. Run again, or {mend}")


def _is_intact(path: Path, archive: Archive) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == archive.sha256


def _fetch(archive: Archive, part: Path) -> bool:
    """Completes `part`, and says whether it kept earlier bytes."""
    held = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(archive.url, headers=headers, stream=True, timeout=30) as response:
        if held and response.status_code == requests.codes.range_not_satisfiable:
            return True
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        size = int(response.headers.get("Content-Length", 0))
        log.info(f"Downloading {archive.name}" + (f", from {held / 1e6:.0f} MB on" if resumed else ""))
        progress = Progress(f"{archive.name}, bytes", size)
        with part.open("ab" if resumed else "wb") as file:
            for block in response.iter_content(2**16):
                file.write(block)
                progress.advance(len(block))
                if file.tell() > LARGEST_BYTES:
                    break
    return resumed
