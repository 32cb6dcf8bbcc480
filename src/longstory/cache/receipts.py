"""What each job made, and from what. By its receipt a file is trusted, reused, made again or pruned."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock, FileLock, Timeout

from longstory.cache.keys import checksum
from longstory.files import read_json, remove, replacing, write_json

RESULTS = Path("results")
CACHE, LOGS = RESULTS / "cache", RESULTS / "logs"
BY_CONTENT, BY_TEXT = CACHE / "by_content", CACHE / "by_text"
RECEIPT = "receipt.json"
STARTED = ".made/started"
"""In a study's folder while it is unfinished: the folders of the jobs that it has begun."""
BUSY = "Another run is using this folder. Wait for it to end, or use another folder."


@dataclass
class Receipt:
    """It lies in the folder of its job's last output."""

    key: str
    """A digest of the job's code and settings, and of the content that it read."""
    inputs: list[str]
    """The folders of the jobs that made those."""
    asked: str = ""
    forced: bool = False
    files: dict[str, list[Any]] | None = None
    """Each one's size, time and checksum. None until the job has ended."""
    failures: list[str] = field(default_factory=list)
    ended: float = 0

    @classmethod
    def of(cls, folder: Path) -> Self | None:
        try:
            return cls(**read_json(folder / RECEIPT))
        except OSError, ValueError, TypeError:
            return None

    def write(self, folder: Path, files: Iterable[Path] | None = None) -> None:
        if files is not None:
            self.files = {str(file): [file.stat().st_size, file.stat().st_mtime_ns, checksum(file)] for file in files}
            self.ended = time.time()
        write_json(asdict(self), folder / RECEIPT)

    def damaged(self) -> list[Path]:
        """A sound file gets its time back, so that copying the folder gives Snakemake no reason to run anything."""
        found = []
        for name, (size, written, whole) in (self.files or {}).items():
            if (file := Path(name)).exists() and (file.stat().st_size, file.stat().st_mtime_ns) == (size, written):
                continue
            if checksum(file) == whole:
                os.utime(file, ns=(written, written))
            else:
                found.append(file)
        return found

    def keep(self, outputs: Sequence[Path]) -> list[Path]:
        """Copies the outputs to where a job with the same key finds them. Snakemake deletes a job's own first."""
        copies = [_copy(output, BY_CONTENT / self.key / output.name) for output in outputs]
        Receipt(self.key, []).write(BY_CONTENT / self.key, copies)
        return copies

    def reuse(self, outputs: Sequence[Path]) -> bool:
        if (kept := Receipt.of(BY_CONTENT / self.key)) is None or kept.damaged():
            return False
        for output in outputs:
            _copy(BY_CONTENT / self.key / output.name, output)
        return True


def _copy(source: Path, target: Path) -> Path:
    with replacing(target) as draft:
        source.copy(draft)
    return target


def failures(files: Iterable[Path]) -> list[str]:
    """Why these files, or any that they were made from, could not be made."""
    receipts = filter(None, map(Receipt.of, dict.fromkeys(file.parent for file in files)))
    return list(dict.fromkeys(cause for receipt in receipts for cause in receipt.failures))


def lock() -> BaseFileLock | None:
    """None if another process has it. It dies with its process, so a killed run leaves nothing to unlock."""
    held = FileLock(LOGS / "run.lock")
    try:
        held.acquire(blocking=False)
    except Timeout:
        return None
    return held


def mend() -> None:
    """Removes what is damaged, failed or half done, so that Snakemake makes it again where it is needed."""
    for folder in [path.parent for path in (*CACHE.rglob(RECEIPT), *RESULTS.glob(f"*/.made/*/{RECEIPT}"))]:
        receipt = Receipt.of(folder)
        damaged = receipt.damaged() if receipt else []
        if damaged or not receipt or receipt.files is None or receipt.failures:
            own = [file for file in folder.iterdir() if file.is_file()]  # a folder holds work to resume from
            for file in own + [file for file in damaged if file.is_relative_to(CACHE)]:
                remove(file)


def entries() -> Iterator[tuple[Path, bool]]:
    """Each cached file, and whether any study in results/ needs it. Deleting a study's folder releases its files."""
    started = [Path(line) for file in RESULTS.glob(f"*/{STARTED}") for line in file.read_text().splitlines()]
    # Work on single texts is in no receipt until its job ends.
    needed, waiting = {BY_TEXT} if started else set(), [*RESULTS.glob("*/.made/*"), *started]
    while waiting:
        if (folder := waiting.pop()) not in needed:
            needed.add(folder)
            if receipt := Receipt.of(folder):
                needed.update([BY_CONTENT / receipt.key, *map(Path, receipt.files or ())])
                waiting += map(Path, receipt.inputs)
    for file in filter(Path.is_file, sorted(CACHE.rglob("*"))):
        yield file, not needed.isdisjoint([file, *file.parents])
