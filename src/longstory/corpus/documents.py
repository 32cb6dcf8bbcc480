"""Files that are one document each: plain text, PDF, DOCX and HTML."""

import asyncio
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

lazy import xberg

from longstory.corpus import limits
from longstory.corpus.cells import Record
from longstory.corpus.kinds import FORMATTED, PAGES, PLAIN, kind_of
from longstory.corpus.plaintext import NotText, doubt, read_text
from longstory.errors import LongstoryError
from longstory.progress import log

PICTURE = re.compile(r"!\[[^][]*\]\([^()]*\)")  # which the library marks as Markdown does
NAMED = 5  # files, in a note


def with_texts(records: Iterable[Record], folder: Path, encoding: str | None) -> Iterator[Record]:
    """Adds the `text` of the file that each `id` names. One that cannot be read keeps its row, with no text."""
    notes: dict[str, list[str]] = {}
    doubts: list[str] = []
    for record in records:
        name, text, fault = record["id"], "", None
        path, kind = f"{folder}/{name}", kind_of(name.rpartition("/")[2])
        try:
            if kind not in FORMATTED or kind in PAGES:
                text, used = read_text(path, encoding)
                if not encoding and (note := doubt(used, text)):
                    doubts.append(f"{name} {note}")
            if kind in FORMATTED and not (text := _extracted(Path(path), kind, text)):
                fault = "no text could be found in them; a scan needs OCR first"
        except limits.OverLimit:
            raise
        except LongstoryError as error:
            if isinstance(error, NotText) and kind not in PLAIN[:-1] + FORMATTED:
                notes.setdefault("they are not text", []).append(name)
                continue
            text, fault = "", "they are damaged, locked or in another encoding"
        if len(text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(path)
        if fault:
            notes.setdefault(fault, []).append(name)
        yield record | {"text": text}
    if doubts:
        log.info(f"{folder.name}: files that are not Unicode: {len(doubts):,}. {doubts[0]}")
    for reason, names in notes.items():
        note_left_out(folder, names, reason)


def note_left_out(folder: Path, names: list[str], reason: str) -> None:
    if names:
        listed = ", ".join(names[:NAMED]) + ", ..." * (len(names) > NAMED)
        log.info(f"{folder.resolve().name}: files left out since {reason}: {len(names):,} ({listed}).")


def _extracted(path: Path, kind: str, page: str) -> str:
    """Paragraph by paragraph, without markup. Nothing is fetched, and pictures are not read."""
    content = page.encode() if kind in PAGES else _whole(path, kind)
    if not content:
        return ""
    settings = xberg.ExtractionConfig(
        result_format="element_based",
        use_cache=False,
        disable_ocr=True,
        enable_quality_processing=False,
        max_archive_depth=0,
        extraction_timeout_secs=limits.DOCUMENT_SECONDS,
    )
    given = xberg.ExtractInput(kind="bytes", bytes=content, filename=f"document{kind}")
    try:
        (document,) = asyncio.run(xberg.extract(given, settings)).results
    except (RuntimeError, ValueError) as error:
        if "Security limit" in str(error) or "timed out" in str(error):
            raise limits.OverLimit(f"{path} is too large to read ({str(error)[-120:]}). Leave it out.") from error
        raise LongstoryError(f"{path} is damaged.") from error
    parts = (PICTURE.sub("", each.text).strip() for each in document.elements or ())
    return "\n\n".join(filter(None, parts))


def _whole(path: Path, kind: str) -> bytes:
    if path.stat().st_size > limits.DOCUMENT_FILE_BYTES:
        raise limits.OverLimit(
            f"{path} is over the limit of {limits.DOCUMENT_FILE_BYTES / 1e6:,.0f} MB for one document. "
            "Save it as text, or leave it out."
        )
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as packed:
        limits.check_unpacked(path, sum(member.file_size for member in packed.infolist()))
    content = path.read_bytes()
    if kind == ".pdf" and b"%%EOF" not in content[-(2**16) :]:  # or its first pages would pass for the whole
        raise LongstoryError(f"{path} is cut off.")
    return content
