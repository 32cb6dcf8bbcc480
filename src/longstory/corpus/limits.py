"""How much a corpus may hold."""

from pathlib import Path

from longstory.errors import LongstoryError

DOCUMENT_CHARACTERS = 20_000_000
DOCUMENT_FILE_BYTES = 500 * 10**6  # of a PDF or DOCX, whose pictures count
DOCUMENT_SECONDS = 60
CLASSES = 1_000
EMPTY_CELLS = 20_000_000
UNPACKED_BYTES = 32 * 10**9
# Prose packs about threefold, so a file that grows past both of these holds something else.
UNPACKED_RATIO = 200
UNPACKED_ANYWAY = 250 * 10**6


class OverLimit(LongstoryError):
    """Unlike damage to one file of a folder, this stops the reading."""


def check_unpacked(archive: Path, size: int) -> None:
    """Refuses a compressed file once `size` bytes are more than it may unpack to."""
    limit = min(UNPACKED_BYTES, max(UNPACKED_ANYWAY, UNPACKED_RATIO * archive.stat().st_size))
    if size > limit:
        raise OverLimit(
            f"{archive} unpacks to more than the limit of {limit / 1e6:,.0f} MB. "
            "If it is the file you meant, unpack it or save it uncompressed, and give the result."
        )


def too_long(where: str) -> OverLimit:
    return OverLimit(
        f"{where} is over the limit of {DOCUMENT_CHARACTERS:,} characters for one document. Split it, or leave it out."
    )
