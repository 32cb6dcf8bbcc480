"""Reads a public corpus or a user's table into the one form that every later step takes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from longstory.corpus.columns import find_column, is_blank, joined, listed, read_table, row_numbers
from longstory.corpus.extracts import locate
from longstory.corpus.formats import check_exists
from longstory.corpus.labels import from_columns, merged, read_labels
from longstory.corpus.names import OPTIONAL, option, part_of, plain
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
    table = read_table(path, listed(reading.text, reading.label, *_named(reading).values()), encoding=reading.encoding)
    return corpus_of(table, reading, path).reset_index(drop=True)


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
    return {role: name for role in OPTIONAL if (name := getattr(reading, role))}


def corpus_of(table: pd.DataFrame, reading: Reading, path: Path) -> pd.DataFrame:
    """What `read_corpus` gives, from a user's table that is read already, under that table's index.

    Where its labels might be meant otherwise, `attrs["question"]` asks.
    """
    named = _named(reading)
    table = table[~table.apply(is_blank).all(axis=1)]
    parts = [find_column(table, name, path, "text") for name in listed(reading.text)]
    columns = {role: find_column(table, name, path, role) for role, name in named.items()}
    labelled = [find_column(table, name, path, "label") for name in listed(reading.label)]
    for both in {*labelled} & {*parts}:
        raise LongstoryError(f"The text and the label both name {both!r}. Give each its own column.")
    if table.empty:
        raise LongstoryError(f"{path} holds only blank rows. Check that it is the file you meant.")
    free = {plain(name): name for name in table if name not in (*parts, *labelled)}
    if "fold" in named or "split" in named:
        free = {role: name for role, name in free.items() if role not in ("fold", "split")}
    found = {role: free[role] for role in OPTIONAL if role in free and getattr(reading, role) is None}

    texts = joined(table, parts)
    corpus = pd.DataFrame({"id": row_numbers(table), "text": texts.mask(texts.str.isspace(), "")})
    cells = table[labelled[0]] if len(labelled) == 1 else from_columns(table[labelled], path)
    labels, doubt = read_labels(cells, path, reading.several_labels)
    same = {role: table[name] for role in ("id", "split") if (name := columns.get(role) or found.get(role))}
    labels, repeated = merged(labels, corpus[["text"]].assign(**same), reading.several_labels)
    corpus, table = corpus.loc[labels.index].assign(label=labels), table.loc[labels.index]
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
        log.info(f"{path.name}: also using {', '.join(used)}. To leave one unused, give {option('NAME', 'false')}.")
    corpus = _completed(corpus)
    corpus.attrs = {"question": question} if (question := doubt or repeated) else {}
    return corpus


def _optional(role: str, cells: pd.Series, corpus: pd.DataFrame, path: Path) -> pd.Series:
    def refuse(faulty: pd.Series, fault: str) -> None:
        if faulty.any():
            row = faulty.idxmax()
            raise LongstoryError(
                f"{path}: in row {row + 1}, the {role} {cells[row][:50]!r} {fault}. "
                f"Correct it, or give {option(role, 'false')}."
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
                f"Fill the names down, or give {option('group', 'false')}."
            )
        case "extract":
            spans = pd.Series(map(locate, cells.where(usable, ""), corpus["text"], strict=False), index=cells.index)
            if spans.isna().sum() > max((cells[usable] != "").sum() / 2, 1):
                raise Unsuitable("does not hold passages of the texts")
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
            parts = cells.map({name: part_of(name) for name in cells.unique()})
            if "fold" in corpus:
                raise Unsuitable("stands beside a column of folds")
            if (withheld := corpus["label"] == "-1").any() and withheld.equals(parts == "test"):
                log.info(f"{path.name}: -1 labels the whole test part and nothing else, so it is taken for no label.")
                corpus.loc[withheld, "label"], usable = "", usable & ~withheld
            if parts[usable].notna().mean() > 0.5:
                refuse(usable & parts.isna(), "is not train, dev or test")
            if set(parts[usable]) == {"train", "dev"}:
                log.info(f"{path.name} has no labelled test part, so its dev part is the test set.")
                parts = parts.replace("dev", "test")
            if parts[usable].isna().any() or not {"train", "test"} <= set(parts[usable]):
                raise Unsuitable("does not divide the rows into train, test and perhaps dev")
            return parts.fillna("").astype(str)
    return cells
