"""A user's file or folder as a table of strings, and which of its columns is which."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from longstory.corpus import limits
from longstory.corpus.formats import batches
from longstory.corpus.grid import Wanted
from longstory.corpus.names import LABEL_NAMES, OPTIONAL, TEXT_NAMES, plain
from longstory.errors import LongstoryError, suggest

LETTERS_APART = r"\p{L}.*\s.*\p{L}|\p{Lo}{8}"  # two words, or a stretch of a script without spaces


def read_table(path: Path, names: Collection[str] = (), *, every_row: bool = False) -> pd.DataFrame:
    """With "" for an empty cell. `names`, the columns expected, help to find a header."""
    return pd.concat(_chunks(path, Wanted(names, every_row=every_row))).fillna("")


def stream_texts(path: Path, text: str | None, chunk: int, learned_from: str | None = None) -> Iterator[pd.DataFrame]:
    """The `id` and `text` of every row, blank ones too, in order, `chunk` rows at a time.

    Unless `text` names their column, a model reads the one that it `learned_from`, or else the only one that could be.
    """
    chunks = _chunks(path, Wanted([name for name in [text or learned_from] if name], chunk, every_row=True))
    first = next(chunks)
    if text:
        text = find_column(first, text, path, "--text")
    else:
        text = _same_text(first, path, learned_from) if learned_from else _guess_text(first, path)
    for table in chain([first], chunks):
        yield pd.DataFrame({"id": row_names(table, text), "text": table.get(text, "")})


def row_names(table: pd.DataFrame, text: str) -> pd.Series:
    """Each row's id, or where it has none, its number."""
    ids = next((table[name].str.strip() for name in table if plain(name) == "id" and name != text), None)
    return row_numbers(table) if ids is None else ids.where(ids != "", row_numbers(table))


def guess_columns(table: pd.DataFrame, path: Path, text: str | None, label: str | None) -> tuple[str, str]:
    """The names of the text and label columns of the table read from `path`: those given, or the obvious ones."""
    label = label and find_column(table, label, path, "--label")
    text = find_column(table, text, path, "--text") if text else _guess_text(table.drop(columns=label or []), path)
    return text, label or _guess_label(table.drop(columns=text), path)


def find_column(table: pd.DataFrame, name: str, path: Path, setting: str) -> str:
    """The table's own spelling of `name`, which the user gave as `setting`."""
    for column in table:
        if plain(column) == plain(name):
            return column
    raise LongstoryError(f"{path} has no column {name!r}; name one with {setting}. {suggest(name, table)}")


def row_numbers(table: pd.DataFrame) -> pd.Series:
    return pd.Series(table.index + 1, index=table.index).astype(str)


def _chunks(path: Path, wanted: Wanted) -> Iterator[pd.DataFrame]:
    done = 0
    spelling: dict[str, str] = {}
    for count, found in batches(path, wanted):
        columns: dict[str, pa.Array] = {}
        for key, cells in found.items():
            # JSON records may spell one key in several ways.
            name, cells = spelling.setdefault(plain(key), key), _strings(cells, path, done)
            columns[name] = pc.coalesce(cells, columns[name]) if name in columns else cells
        filled = {name: pd.array(cells, "str").fillna("") for name, cells in columns.items()}
        yield pd.DataFrame(filled, index=range(done, done + count))
        done += count
    if not done:
        raise LongstoryError(f"{path} holds no rows. Check that it is the file you meant.")


def _strings(cells: Any, path: Path, rows_above: int) -> pa.Array:
    try:
        cells = pa.array(cells, pa.large_string()) if isinstance(cells, Sequence) else cells.cast(pa.large_string())
    except UnicodeEncodeError as error:
        half = error.object[max(error.start - 20, 0) : error.end]
        raise LongstoryError(f"{path} has half a character, at {half!a}. Remove it.") from error
    if (over := np.asarray(pc.utf8_length(cells)) > limits.DOCUMENT_CHARACTERS).any():
        raise limits.too_long(f"{path}: row {rows_above + over.argmax() + 1}")
    return cells


def _same_text(table: pd.DataFrame, path: Path, learned_from: str) -> str:
    if same := [name for name in table if plain(name) == plain(learned_from)]:
        return same[0]
    others = [name for name in table if plain(name) not in (*LABEL_NAMES, "id", "group", "fold", "split")]
    worded = [name for name in others if pc.any(pc.match_substring_regex(pa.array(table[name]), LETTERS_APART)).as_py()]
    return _the_only(worded or others, table, path, "text")


def _guess_text(table: pd.DataFrame, path: Path) -> str:
    if exact := [name for name in table if plain(name) == "text"]:
        return exact[0]
    lengths = {name: table[name].str.len().mean() for name in table if plain(name) not in OPTIONAL}
    longest = max(lengths.values(), default=0)
    candidates = [name for name, length in lengths.items() if length > longest / 3]
    return _the_only(_prefer(candidates, TEXT_NAMES), table, path, "text")


def _guess_label(table: pd.DataFrame, path: Path) -> str:
    for familiar in (LABEL_NAMES[:1], LABEL_NAMES):
        if named := [name for name in table if plain(name) in familiar]:
            return _the_only(named, table, path, "label")
    counts = {name: table[name].str.strip().replace("", None).nunique() for name in table}
    candidates = [name for name in table if plain(name) not in OPTIONAL and counts[name]]
    if len(candidates) > 1:
        candidates = [name for name in candidates if 2 <= counts[name] <= max(len(table) / 2, 2)]
    return _the_only(_prefer(candidates, LABEL_NAMES), table, path, "label")


def _prefer(candidates: list[str], familiar: Collection[str]) -> list[str]:
    """Those with a familiar word in their name, as in review_text, if there are any."""
    return [name for name in candidates if set(re.split(r"[\W_]", plain(name))) & {*familiar}] or candidates


def _the_only(candidates: list[str], table: pd.DataFrame, path: Path, role: str) -> str:
    if len(candidates) == 1:
        return candidates[0]
    if listed := ", ".join(repr(name[:40]) for name in (candidates or list(table))[:24]):
        raise LongstoryError(f"Which column of {path} holds the {role}s? Give --{role} with one of: {listed}.")
    raise LongstoryError(f"{path} has no column left for the {role}s. Add one, and name it with --{role}.")
