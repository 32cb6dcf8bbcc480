"""The cache as a whole: who is using it, how big it is, and what no study needs."""

from collections.abc import Iterator
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from longstory.errors import LongstoryError
from longstory.files import read_json, write_json
from longstory.plan.graph import CACHE, LOGS, RESULTS, Graph

CLAIM = ".made/cache.json"


def lock() -> BaseFileLock:
    """Held until it is dropped or the process dies, so a killed run leaves nothing to unlock."""
    held = FileLock(LOGS / "run.lock")
    try:
        held.acquire(blocking=False)
    except Timeout:
        raise LongstoryError("Another run is using this folder. Wait for it to end, or use another folder.") from None
    return held


def claim(graph: Graph, folder: Path) -> None:
    """Note in a study's folder what it needs. Deleting the folder withdraws the claim."""
    outputs = [step.output.relative_to(CACHE) for step in graph.steps.values() if step.output.is_relative_to(CACHE)]
    write_json(sorted({_name(Path(*output.parts[:2])) for output in outputs}), folder / CLAIM)


def entries() -> Iterator[tuple[Path, int, bool]]:
    """Each cached file or folder, with its bytes and whether any study in results/ needs it."""
    needed = {name for claimed in RESULTS.glob(f"*/{CLAIM}") for name in read_json(claimed)}
    for entry in sorted(CACHE.glob("*/*")):
        size = sum(file.stat().st_size for file in [entry, *entry.rglob("*")] if file.is_file())
        yield entry, size, _name(entry) in needed


def _name(entry: Path) -> str:
    """A step's file and its unfinished work share a name."""
    return f"{entry.parent.name}/{entry.stem}"
