"""Every kind of file or folder as one stream of batches."""

from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path

from longstory.corpus.annotations import vouched
from longstory.corpus.cells import Batch, Wanted, batch_records, record_batches
from longstory.corpus.delimited import delimited_batches
from longstory.corpus.documents import with_texts
from longstory.corpus.folders import survey
from longstory.corpus.grid import grid_batches
from longstory.corpus.kinds import COLUMNAR, DELIMITED, FORMATTED, JSON, PLAIN, WORKBOOKS, kind_of
from longstory.corpus.names import part_of, plain
from longstory.corpus.plaintext import BLOCK, NotText, doubt, open_text
from longstory.corpus.records import json_batches
from longstory.corpus.tools import FASTTEXT_LABEL, fasttext_records, tool_of
from longstory.errors import LongstoryError
from longstory.progress import log
lazy from longstory.corpus.columnar import columnar_batches
lazy from longstory.corpus.workbook import sheet_rows


def batches(path: Path, wanted: Wanted) -> Iterator[Batch]:
    """The rows of a file or folder, in order."""
    check_exists(path)
    kind = kind_of(path.name)
    try:
        if path.is_dir():
            yield from _folder(path, wanted)
        elif kind in COLUMNAR:
            yield from columnar_batches(path, wanted)
        elif kind in WORKBOOKS:
            yield from _flat_export(grid_batches(enumerate(sheet_rows(path), 1), path, wanted), path, wanted)
        elif kind in FORMATTED:
            yield from record_batches(with_texts([{"id": path.name}], path.parent, wanted.encoding), wanted.size)
        else:
            with open_text(path, wanted.encoding) as file:
                yield from _text(file, kind, path, wanted)
    except NotText as error:
        raise error if kind in DELIMITED + JSON + PLAIN else _unknown(path) from None
    except RecursionError as error:
        raise LongstoryError(f"{path} is nested too deeply to be a table. Give one record a row.") from error
    except OSError as error:
        raise LongstoryError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error


def check_exists(path: Path) -> None:
    if not path.exists():
        raise LongstoryError(f"There is no {path}. Check the name; it is relative to {Path.cwd()}.")


def _text(file: TextIOWrapper, kind: str, path: Path, wanted: Wanted) -> Iterator[Batch]:
    if not wanted.encoding and doubt(file.encoding, ""):
        log.info(f"{path.name} {doubt(file.encoding, file.read(BLOCK))}")
        file.seek(0)
    if kind in JSON:
        return json_batches(file, path, wanted, is_lines=kind != ".json")
    if kind != ".csv" and "column_1" not in wanted.names and _is_fasttext(file):
        return record_batches(fasttext_records(line for line in file if wanted.every_row or line.strip()), wanted.size)
    if kind in DELIMITED + PLAIN or part_of(kind):
        return _flat_export(delimited_batches(file, path, wanted), path, wanted)
    raise _unknown(path)


def _is_fasttext(file: TextIOWrapper) -> bool:
    """Its lines hold labels, and the first is no header."""
    lines = list(islice((line for line in file if line.strip()), 20))
    file.seek(0)
    marked = [bool(FASTTEXT_LABEL.search(line)) for line in lines]
    return 2 * sum(marked) > len(lines) and (marked[0] or "\t" not in lines[0])


def _flat_export(found: Iterator[Batch], path: Path, wanted: Wanted) -> Iterator[Batch]:
    """An annotation tool's records may have been saved as a plain table."""
    for first in found:
        found = chain([first], found)
        if tool_of(next(batch_records((1, {name: cells[:1] for name, cells in first[1].items()})))):
            found = record_batches(vouched(chain.from_iterable(map(batch_records, found)), path, wanted), wanted.size)
        yield from found
        return


def _folder(folder: Path, wanted: Wanted) -> Iterator[Batch]:
    tables, documents = survey(folder)
    yield from record_batches(with_texts(documents, folder, wanted.encoding), wanted.size)
    if len(tables) > 1:
        log.info(f"{folder.resolve().name}: {len(tables):,} tables are read as one.")
    seen: set[str] = set()
    for table, part in tables.items():
        for count, columns in batches(table, wanted):
            if seen and seen.isdisjoint(map(plain, columns)):
                raise LongstoryError(f"{table} has other columns than the tables beside it. Give one file.")
            seen.update(map(plain, columns))
            yield count, columns | ({"split": [part] * count} if part else {})


def _unknown(path: Path) -> LongstoryError:
    return LongstoryError(
        f"Cannot read {path}. Give CSV, TSV, JSON, JSON Lines (each may be gzipped), Parquet, Arrow, xlsx, or a "
        "folder that holds a folder of documents for each class. Unpack an archive first."
    )
