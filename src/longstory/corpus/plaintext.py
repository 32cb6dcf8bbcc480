"""Opens a text file, whatever its encoding, line ends and compression."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from longstory.corpus.limits import check_unpacked
from longstory.errors import LongstoryError

# One code page for each script: a short file cannot tell the Latin ones apart.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1252", "cp1251", "cp932", "gb18030", "big5", "cp949"]
BLOCK = 2**20


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as a stream of text whose lines end in \\n."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            # Reading to the end first refuses a cut or oversized gzip before any row is used.
            sample, packed = b"", isinstance(file, gzip.GzipFile)
            size = BLOCK if packed else min(BLOCK, path.stat().st_size)  # a read sets aside all that it asks for
            while (packed or sample.isascii()) and (block := file.read(size)):
                if not sample or (sample.isascii() and not block.isascii()):
                    sample = block
                if packed:
                    check_unpacked(path, file.tell())
            file.seek(0)
            encoding = chardet.detect(sample, max_bytes=BLOCK, include_encodings=ENCODINGS)["encoding"]
            yield io.TextIOWrapper(file, encoding or "utf-8")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise LongstoryError(f"{path} is cut off or is not gzip. Copy or export it again.") from error
    except UnicodeError as error:
        raise LongstoryError(f"{path} is cut off, mixes encodings or is not text. Save it as UTF-8.") from error
