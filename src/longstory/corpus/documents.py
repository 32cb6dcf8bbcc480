"""Files that are one document each: plain text, PDF, DOCX and HTML."""

import asyncio
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import xberg

from longstory.corpus import limits
from longstory.corpus.cells import Record
from longstory.corpus.kinds import FORMATTED, PAGES, PLAIN, kind_of
from longstory.corpus.plaintext import NotText, doubt, read_text
from longstory.errors import LongstoryError
from longstory.progress import log

# What the library adds to plain text: pictures, the names of Word's styles, and indents.
MARKS = re.compile(r"\[Image(: [^][]*)?\]| \(style_name: [^\n()]*\)$|^ +", re.MULTILINE)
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
            if kind in FORMATTED and not (text := _extracted(Path(path), kind, _within_limit(text, path))):
                fault = "no text could be found in them; a scan needs OCR first"
        except limits.OverLimit:
            raise
        except LongstoryError as error:
            if isinstance(error, NotText) and kind not in PLAIN[:-1] + FORMATTED:
                notes.setdefault("they are not text", []).append(name)
                continue
            text, fault = "", "they are damaged, locked or in another encoding"
        if fault:
            notes.setdefault(fault, []).append(name)
        yield record | {"text": _within_limit(text, path)}
    if doubts:
        log.info(f"{folder.name}: files that are not Unicode: {len(doubts):,}. {doubts[0]}")
    for reason, names in notes.items():
        note_left_out(folder, names, reason)


def note_left_out(folder: Path, names: list[str], reason: str) -> None:
    if names:
        listed = ", ".join(names[:NAMED]) + ", ..." * (len(names) > NAMED)
        log.info(f"{folder.resolve().name}: files left out since {reason}: {len(names):,} ({listed}).")


def _within_limit(text: str, path: str) -> str:
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise limits.too_long(path)
    return text


def _extracted(path: Path, kind: str, page: str) -> str:
    """Without markup. Nothing is fetched, and pictures are not read."""
    if kind not in PAGES:
        return MARKS.sub("", _converted(_whole(path, kind), kind, path)).strip()
    # The library's plain text of a page lacks whatever stands in a bare <div>, and its Markdown is whole.
    options = xberg.ConversionOptions(
        preprocessing=xberg.PreprocessingOptions(remove_forms=False),
        extract_metadata=False,
        skip_images=True,
        strip_tags=["a", "mark"],
        escape_ascii=True,
    )
    page = unicodedata.normalize("NFC", page)  # as the library would, but then without the escapes
    markdown = _converted(page.encode(), kind, path, output_format="markdown", html_options=options)
    return MARKS.sub("", _converted(markdown.encode(), ".md", path)).strip()


def _converted(content: bytes, kind: str, path: Path, **how: Any) -> str:
    if not content.strip():
        return ""
    settings = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr=True,
        enable_quality_processing=False,
        max_archive_depth=0,
        extraction_timeout_secs=limits.DOCUMENT_SECONDS,
        mime_detection_policy="trust_extension" if kind in (*PAGES, ".md") else "prefer_content",
        **how,
    )
    given = xberg.ExtractInput(kind="bytes", bytes=content, filename=f"document{kind}")
    try:
        with ThreadPoolExecutor(1) as apart:  # from any event loop of the caller's, such as a notebook's
            (document,) = apart.submit(asyncio.run, xberg.extract(given, settings)).result().results
    except (RuntimeError, ValueError) as error:
        if "Security limit" in str(error) or "timed out" in str(error):
            raise limits.OverLimit(f"{path} is too large to read ({str(error)[-120:]}). Leave it out.") from error
        raise LongstoryError(f"{path} is damaged.") from error
    return document.content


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
