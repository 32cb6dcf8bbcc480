"""A user's file or folder as a table of strings, and its columns by name."""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from longstory.corpus import limits
from longstory.corpus.cells import Wanted
from longstory.corpus.formats import batches
from longstory.corpus.guess import guess_labels, guess_text, only_text
from longstory.corpus.names import ANNOTATED, option, plain
from longstory.errors import LongstoryError, suggest

type Columns = str | list[str]
"""One column, or several that are read as one."""


def read_table(
    path: Path, names: Collection[str] = (), *, every_row: bool = False, encoding: str | None = None
) -> pd.DataFrame:
    """With "" for an empty cell. `names`, the columns expected, help to find a header."""
    tables = _tables(path, Wanted(names, every_row=every_row, encoding=encoding))
    return _frame(pa.concat_tables(tables, promote_options="default"), 0)


def stream_texts(
    path: Path, text: Columns | None, chunk: int, learned_from: Columns | None = None, encoding: str | None = None
) -> Iterator[pd.DataFrame]:
    """The `id` and `text` of every row, blank ones too, in order, at most `chunk` rows at a time.

    Unless `text` names their column, a model reads the one that it `learned_from`, or else the only one that could be.
    """
    tables = _tables(path, Wanted(listed(text or learned_from), chunk, every_row=True, encoding=encoding))
    first, done = _frame(next(tables), 0), 0
    if text:
        names = [find_column(first, name, path, "text") for name in listed(text)]
    elif learned_from:
        names = [found for name in listed(learned_from) if (found := _column(first, name))]
        names = names if len(names) == len(listed(learned_from)) else [only_text(first, path)]
    else:
        names = guess_text(first, path)
    for table in chain([first], (_frame(each, done) for each in tables)):
        yield pd.DataFrame({"id": row_names(table, names), "text": joined(table, names)}, copy=False)
        done += len(table)


def listed(*names: Columns | None) -> list[str]:
    return [name for each in names for name in ([each] if isinstance(each, str) else each or ())]


def joined(table: pd.DataFrame, names: list[str]) -> pd.Series:
    """The cells of these columns as paragraphs of one text."""

    def join(first: pd.Series, second: pd.Series) -> pd.Series:
        return (first + "\n\n" + second).mask(is_blank(first), second).mask(is_blank(second), first)

    return reduce(join, (table[name] if name in table else pd.Series("", table.index) for name in names))


def is_blank(cells: pd.Series) -> pd.Series:
    return (cells == "") | cells.str.isspace()


def row_names(table: pd.DataFrame, text: Columns) -> pd.Series:
    """Each row's id, or where it has none, its number."""
    ids = next((table[name].str.strip() for name in table if plain(name) == "id" and name not in listed(text)), None)
    return row_numbers(table) if ids is None else ids.where(ids != "", row_numbers(table))


def row_numbers(table: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.array(pa.array(table.index.to_numpy() + 1).cast(pa.large_string()), "str"), table.index)


def guess_columns(
    table: pd.DataFrame, path: Path, text: Columns | None, label: Columns | None
) -> tuple[Columns, Columns]:
    """The names of the text and label columns of the table read from `path`: those given, or the obvious ones."""
    labels = [find_column(table, name, path, "label") for name in listed(label)]
    texts = [find_column(table, name, path, "text") for name in listed(text)]
    texts = texts or guess_text(table.drop(columns=labels), path)
    labels = labels or guess_labels(table.drop(columns=texts), path)
    return texts[0] if len(texts) == 1 else texts, labels[0] if len(labels) == 1 else labels


def find_column(table: pd.DataFrame, name: str, path: Path, role: str) -> str:
    """The table's own spelling of `name`, which the user gave for `role`."""
    if found := _column(table, name):
        return found
    mend = option(role, "COLUMN") if role in ("text", "label") else f"`{role}`"
    raise LongstoryError(f"{path} has no column {name!r}; name one with {mend}. {suggest(name, table)}")


def _column(table: pd.DataFrame, name: str) -> str | None:
    """An annotation tool's own prefixes may be left off, and `label` is its only question."""
    spellings = {plain(column): column for column in reversed(table.columns)}
    questions = [column for column in table if column.startswith(ANNOTATED) and plain(name) == "label"]
    found = [spellings.get(prefix + plain(name)) for prefix in (ANNOTATED, "", "data.", "fields.")]
    return next(filter(None, [*found[:1], *questions * (len(questions) == 1), *found[1:]]), None)


def _tables(path: Path, wanted: Wanted) -> Iterator[pa.Table]:
    done = 0
    spelling: dict[str, str] = {}
    for count, found in batches(path, wanted):
        columns: dict[str, pa.Array] = {}
        for key, cells in found.items():
            # JSON records may spell one key in several ways.
            name, cells = spelling.setdefault(plain(key), key), _strings(cells, path, done)
            columns[name] = pc.coalesce(cells, columns[name]) if name in columns else cells
        yield pa.table(columns or {next(iter(spelling.values()), "text"): pa.nulls(count, pa.large_string())})
        done += count
    if not done:
        raise LongstoryError(f"{path} holds no rows. Check that it is the file you meant.")


def _frame(table: pa.Table, rows_above: int) -> pd.DataFrame:
    columns = {name: pd.array(table[name].fill_null(""), "str") for name in table.column_names}
    return pd.DataFrame(columns, index=range(rows_above, rows_above + len(table)), copy=False)


def _strings(cells: Any, path: Path, rows_above: int) -> pa.Array:
    try:
        cells = pa.array(cells, pa.large_string()) if isinstance(cells, Sequence) else cells.cast(pa.large_string())
    except UnicodeEncodeError as error:
        half = error.object[max(error.start - 20, 0) : error.end]
        raise LongstoryError(f"{path} has half a character, at {half!a}. Remove it.") from error
    if cells.nbytes > limits.DOCUMENT_CHARACTERS:
        row = pc.index(pc.greater(pc.utf8_length(cells), limits.DOCUMENT_CHARACTERS), True).as_py()
        if row >= 0:
            raise limits.too_long(f"{path}: row {rows_above + row + 1}")
    return cells
