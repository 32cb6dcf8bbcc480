"""The end of a run: its ranking, and an error if anything failed on the way."""

from collections.abc import Sequence
from pathlib import Path

from longstory.cache.receipts import failures
from longstory.errors import LongstoryError
from longstory.report.folder import mark_finished, show_ranking


def reach(*, files: Sequence[Path] = ()) -> None:
    if causes := failures(files):
        raise LongstoryError("\nError: ".join(causes))


def finish(*, ranking: Path, drawn: Path, stamp: Path) -> None:
    mark_finished(ranking.parent, whole=not failures([drawn]))
    show_ranking(ranking.parent)
    reach(files=[drawn])
