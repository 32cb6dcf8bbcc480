"""Reads a public corpus or a user's table into the one form that every later step takes."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from longstory.corpus.columns import find_column, read_table, row_numbers
from longstory.corpus.extracts import locate
from longstory.corpus.formats import check_exists
from longstory.corpus.names import OPTIONAL, PARTS, plain
from longstory.corpus.sources import read_imdb, read_imdb_sample, read_indosum
from longstory.errors import LongstoryError
from longstory.progress import log

if TYPE_CHECKING:
    from longstory.study.dataset import Reading

COLUMNS = ("id", "text", "label", "words", "group", "fold", "split", "summary", "extract", "word_spans")
SOURCES = {"imdb-sample": read_imdb_sample, "imdb": read_imdb, "indosum": read_indosum}


class Unsuitable(Exception):
    """A column does not hold what its name suggests."""


def read_corpus(reading: Reading, path: Path | None) -> pd.DataFrame:
    """The documents: `id`, `text`, `label`, `words`, and those others of COLUMNS that the corpus has.

    `extract` and `word_spans` are flat lists of character spans: start, end, start, end. An empty text or
    label is "". `path` is the file, folder or archive, and may be None for imdb-sample alone.
    """
    if path is None:
        if reading.source != "imdb-sample":
            raise LongstoryError("There is nothing to read. Give a `path`.")
        return _completed(_as_asked(read_imdb_sample(None), reading))
    check_exists(path)
    if reading.source:
        return _completed(_as_asked(SOURCES[reading.source](path), reading))
    return corpus_of(read_table(path, _named(reading).values()), reading, path).reset_index(drop=True)


def _completed(corpus: pd.DataFrame) -> pd.DataFrame:
    if "words" not in corpus:
        corpus["words"] = [len(text.split()) for text in corpus["text"]]
    return corpus[[column for column in COLUMNS if column in corpus]]


def _as_asked(corpus: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    for role in OPTIONAL:
        asked = getattr(reading, role)
        if asked and (asked != role or role not in corpus):
            raise LongstoryError(f"{reading.source} has no column {asked!r}. Remove `{role}` from the dataset.")
        # A published split is used only on request, since it replaces the folds.
        if role != "id" and (asked is False or (role == "split" and not asked)):
            corpus = corpus.drop(columns=role, errors="ignore")
    return corpus


def _named(reading: Reading) -> dict[str, str]:
    return {role: name for role in ("text", "label", *OPTIONAL) if (name := getattr(reading, role))}


def _is_blank(cells: pd.Series) -> pd.Series:
    return (cells == "") | cells.str.isspace()


def corpus_of(table: pd.DataFrame, reading: Reading, path: Path) -> pd.DataFrame:
    """What `read_corpus` gives, from a user's table that is read already, under that table's index."""
    named = _named(reading)
    table = table[~table.apply(_is_blank).all(axis=1)]
    columns = {role: find_column(table, name, path, f"`{role}`") for role, name in named.items()}
    if columns["text"] == columns["label"]:
        raise LongstoryError(f"`text` and `label` both name {columns['text']!r}. Give each its own column.")
    if table.empty:
        raise LongstoryError(f"{path} holds only blank rows. Check that it is the file you meant.")
    free = {plain(name): name for name in table if name not in (columns["text"], columns["label"])}
    if "fold" in named or "split" in named:
        free = {role: name for role, name in free.items() if role not in ("fold", "split")}
    found = {role: free[role] for role in OPTIONAL if role in free and getattr(reading, role) is None}

    texts = table[columns["text"]]
    corpus = pd.DataFrame({"id": row_numbers(table), "text": texts.mask(texts.str.isspace(), "")})
    corpus["label"] = _labels(table[columns["label"]], path)
    for role in OPTIONAL:
        if name := columns.get(role) or found.get(role):
            try:
                corpus[role] = _optional(role, table[name].str.strip(), corpus, path)
            except Unsuitable as fault:
                if role in named:
                    raise LongstoryError(
                        f"{path}: column {name!r} {fault}. Correct it, or set `{role}: false`."
                    ) from None
                log.info(f"{path.name}: column {name!r} {fault}, so it is not used.")
                found.pop(role)
    if used := [repr(name) for role, name in found.items() if role != "id" or path.is_file()]:
        log.info(f"{path.name}: also using {', '.join(used)}. Set such a column to false to leave it unused.")
    return _completed(corpus)


def _labels(cells: pd.Series, path: Path) -> pd.Series:
    cells = cells.str.strip()
    # An accent can be stored in two ways that look alike: the first spelling stands for both.
    first: dict[str, str] = {}
    labels = cells.map({c: first.setdefault(unicodedata.normalize("NFC", c), c) for c in cells.unique()})
    counts = labels[labels != ""].value_counts(sort=False).to_dict()
    for label in counts:
        if _holds_several(label, counts):
            raise LongstoryError(
                f"{path}: row {labels.index[labels == label][0] + 1} has several labels, {label[:60]!r}. "
                "Longstory takes one label for a document: keep one, or run a study for each."
            )
    last = labels.iloc[-1]
    if counts.get(last) == 1 and not last.isdigit() and path.suffix.lower() in (".csv", ".tsv"):
        whole = next((label for label, n in counts.items() if n >= 5 and label.startswith(last)), None)
        if whole and path.read_bytes().endswith(last.encode()):
            raise LongstoryError(f"{path} is cut off: it ends in {last!r}, not {whole!r}. Export it again.")
    _note_lookalikes(counts, path)
    return labels


def _note_lookalikes(labels: Iterable[str], path: Path) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        if (other := spellings.setdefault(re.sub(r"\.0*$|\s", "", plain(label)), label)) != label:
            log.info(f"{path.name}: labels such as {other[:40]!r} and {label[:40]!r} count as two classes.")
            return


def _holds_several(label: str, labels: dict[str, int]) -> bool:
    """A list, or labels that also occur alone joined by a separator. "Food, drink" can be one class."""
    parts = [part.strip() for part in re.split(r"[\n|;,]", label)]
    if len(parts) < 2 or max(map(len, parts)) > 40 or re.fullmatch(r"\d+,[05]", label):
        return False
    return "\n" in label or label[0] + label[-1] == "[]" or all(part in labels for part in parts)


def _optional(role: str, cells: pd.Series, corpus: pd.DataFrame, path: Path) -> pd.Series:
    def refuse(faulty: pd.Series, fault: str) -> None:
        if faulty.any():
            row = faulty.idxmax()
            raise LongstoryError(
                f"{path}: in row {row + 1}, the {role} {cells[row][:50]!r} {fault}. Correct it, or set `{role}: false`."
            )

    usable = (corpus["text"] != "") & (corpus["label"] != "")
    if (cells == "").all():
        raise Unsuitable("is empty")
    match role:
        case "id" if (cells == "").any():
            raise Unsuitable(f"is empty in row {(cells == '').idxmax() + 1}")
        case "id" if not cells.is_unique:
            raise Unsuitable(f"is not unique: it repeats {cells[cells.duplicated()].iloc[0][:40]!r}")
        case "group" if cells.iloc[0] and 1 < cells.nunique() - 1 == (cells != "").sum() <= len(cells) / 2:
            raise LongstoryError(
                f"{path} names each group in one row alone, as merged cells do once saved as text. "
                "Fill the names down, or set `group: false`."
            )
        case "extract":
            spans = pd.Series(map(locate, cells.where(usable, ""), corpus["text"], strict=False), index=cells.index)
            refuse(spans.isna(), "is not found in its text, as an extractive summary must be")
            return spans
        case "fold":
            folds = sorted(set(cells[usable]) - {""})
            if len(folds) < 2:
                raise Unsuitable("holds fewer than two folds")
            refuse(usable & (cells == ""), "is empty")
            if all(re.fullmatch(r"-?\d{1,9}(\.0*)?", fold) for fold in folds):
                numbers = {fold: int(float(fold)) for fold in folds}
            else:
                numbers = {fold: number for number, fold in enumerate(folds, 1)}
            return cells.map(numbers).fillna(0).astype(int)
        case "split":
            parts = cells.map(plain).map(PARTS)
            if "fold" in corpus:
                raise Unsuitable("stands beside a column of folds")
            if parts[usable].notna().mean() > 0.5:
                refuse(usable & parts.isna(), "is not train, dev or test")
            if parts[usable].isna().any() or not {"train", "test"} <= set(parts):
                raise Unsuitable("does not divide the rows into train, test and perhaps dev")
            return parts.fillna("").astype(str)
    return cells
