"""Turns a file into text, whatever its encoding, line ends and compression."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import chardet

from longstory.corpus import limits
from longstory.corpus.names import known_encoding, option
from longstory.errors import LongstoryError

BLOCK = 2**20
MEND = f"give {option('encoding', 'NAME')}"


class NotText(LongstoryError):
    pass


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """The file as a stream of text whose lines end in \\n."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            # Reading to the end first refuses a cut or oversized gzip before any row is used.
            sample, packed = b"", isinstance(file, gzip.GzipFile)
            while (packed or not (sample or encoding)) and (block := file.read(BLOCK)):
                if not sample and _telling(block):
                    sample = block + file.read(4096)
                if packed:
                    limits.check_unpacked(path, file.tell())
            file.seek(0)
            yield io.TextIOWrapper(file, encoding := _encoding(sample, encoding, path))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise LongstoryError(f"{path} is cut off or is not gzip. Copy or export it again.") from error
    except UnicodeError as error:
        raise _undecodable(path, encoding) from error


def read_text(path: str, encoding: str | None) -> tuple[str, str]:
    """One document and its encoding. A folder holds many small ones, for which a stream costs more than the reading."""
    if path.lower().endswith(".gz"):
        with open_text(Path(path), encoding) as stream:
            return stream.read(limits.DOCUMENT_CHARACTERS + 1), stream.encoding
    with io.FileIO(path) as file:
        content = file.read(2**16)
        encoding = encoding and _encoding(b"", encoding, path)
        if len(content) == 2**16:
            if file.seek(0, io.SEEK_END) > 4 * limits.DOCUMENT_CHARACTERS:
                _encoding(content, encoding, path)  # a film is no document at all
                raise limits.too_long(path)
            file.seek(0)
            content = file.readall()
    encoding = encoding or _encoding(content if _telling(content) else b"", None, path)
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise _undecodable(path, encoding) from error
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, encoding


def doubt(encoding: str, text: str) -> str | None:
    """What to tell the user of a detected encoding that is not Unicode, with a word to check it by."""
    if encoding.startswith("utf"):
        return None
    word = re.search(r"\S{0,12}[^\x00-\x7f]\S{0,12}", text[:BLOCK])
    return f"is read as {encoding}{f', as in {word[0]!r}' if word else ''}. If that is wrong, {MEND}."


def _telling(block: bytes) -> bool:
    """Plain ASCII is the same in every encoding, and tells the detector nothing."""
    return not block.isascii() or 0 in block


def _encoding(sample: bytes, given: str | None, path: Path | str) -> str:
    if given:
        return "utf-8-sig" if (given := known_encoding(given)) == "utf-8" else given
    if not sample:
        return "utf-8"
    found = chardet.detect(sample, max_bytes=len(sample), prefer_superset=True, compat_names=False)["encoding"]
    if found is None:
        raise NotText(f"{path} does not look like text. If it is, {MEND}.")
    return found


def _undecodable(path: Path | str, encoding: str | None) -> LongstoryError:
    return LongstoryError(
        f"{path} is not {str(encoding).removesuffix('-sig')} throughout: it is cut off, or in another encoding or "
        f"several. Save it as UTF-8, or {MEND}."
    )
