"""Which columns hold the texts and the labels. Where a guess has a plausible rival, the user is asked."""

import shlex
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from longstory.corpus.labels import NO, YES, label_key
from longstory.corpus.names import ANNOTATED, LABEL_NAMES, TEXT_NAMES, TITLE_NAMES, is_bookkeeping, plain, words
from longstory.errors import LongstoryError
from longstory.progress import log

GOLD = ("summary", "extract")
LETTERS_APART = r"\p{L}.*\s.*\p{L}|\p{Lo}{8}"  # two words, or a stretch of a script without spaces


def guess_text(table: pd.DataFrame, path: Path) -> list[str]:
    """The column of texts, after that of their titles if some rows have nothing else."""
    if exact := [name for name in table if plain(name) == "text"]:
        return exact[:1]
    possible = [name for name in table if not name.startswith(ANNOTATED) and plain(name) not in LABEL_NAMES]
    lengths = {name: table[name].str.len().mean() for name in possible if _may_be_text(table, name)}
    ranked = sorted(lengths, key=lambda name: -lengths[name])
    candidates = [name for name in lengths if lengths[name] > lengths[ranked[0]] / 3]
    # A summary or a title is a rival only if nothing is longer.
    candidates = [name for name in candidates if name == ranked[0] or _last(name) not in GOLD + TITLE_NAMES]
    if _familiar(candidates, TEXT_NAMES) == ranked[:1]:
        candidates = ranked[:1]
    text = _the_only(candidates, table, path, "text")
    title = next((name for name in lengths if name != text and _last(name) in TITLE_NAMES), None)
    if title and (alone := ((table[text].str.strip() == "") & (table[title].str.strip() != "")).sum()):
        log.info(
            f"{path.name}: rows with a {title!r} but no {text!r}: {alone:,}. The two are read as one text; "
            f"for one of them give --text {shlex.quote(text)}."
        )
        return [title, text]
    return [text]


def guess_labels(table: pd.DataFrame, path: Path) -> list[str]:
    """One column; or, where three or more hold 0 and 1 and nothing else could be a label, those."""
    others = [name for name in table if not is_bookkeeping(name) and table[name].nunique() <= max(len(table) / 2, 3)]
    flags = [name for name in others if {label_key(each.strip()) for each in table[name].unique()} <= {*YES, *NO}]
    if len(flags) > 2 and flags == others and not any(plain(name) in LABEL_NAMES for name in table):
        return flags
    return [_guess_label(table, path)]


def _guess_label(table: pd.DataFrame, path: Path) -> str:
    if questions := [name for name in table if name.startswith(ANNOTATED)]:
        return _the_only([name for name in questions if _last(name) == "label"] or questions, table, path, "label")
    for usual in (("label",), ("labels", "class", "target")):
        if named := [name for name in table if plain(name) in usual]:
            return _the_only(named, table, path, "label")
    cells = {name: table[name].str.strip().replace("", None) for name in table if not is_bookkeeping(name)}
    counts = {name: count for name in cells if (count := cells[name].nunique())}
    classes = [name for name in counts if 2 <= counts[name] <= max(len(table) / 2, 2) or plain(name) in LABEL_NAMES]
    candidates = classes or _familiar(list(counts), LABEL_NAMES) or (list(counts) if len(counts) == 1 else [])
    familiar = _familiar(candidates, LABEL_NAMES)
    if familiar and len({cells[name].factorize()[0].tobytes() for name in candidates}) == 1:
        # A class's number and its name give one result.
        return max(familiar, key=lambda name: cells[name].str.contains(r"[^\d.-]").any())
    return _the_only(candidates, table, path, "label")


def only_text(table: pd.DataFrame, path: Path) -> str:
    """For a model whose own column is not there: the only one that could be."""
    others = [name for name in table if plain(name) not in (*LABEL_NAMES, "id", "group", "fold", "split")]
    return _the_only([name for name in others if _share_worded(table[name])] or others, table, path, "text")


def _may_be_text(table: pd.DataFrame, name: str) -> bool:
    """Not an address or a time, however long. A column such as user_review may well be."""
    if not is_bookkeeping(name) or plain(name) in GOLD:
        return True
    return plain(name) not in ("id", "group", "fold", "split") and _share_worded(table[name].head(100)) > 0.5


def _share_worded(cells: pd.Series) -> float:
    return pc.mean(pc.match_substring_regex(pa.array(cells), LETTERS_APART)).as_py()


def _last(name: str) -> str:
    return plain(name).rpartition(".")[2]


def _familiar(candidates: list[str], familiar: Collection[str]) -> list[str]:
    """Those with a familiar word in their name, as in review_text."""
    return [name for name in candidates if {*words(name)} & {*familiar}]


def _the_only(candidates: list[str], table: pd.DataFrame, path: Path, role: str) -> str:
    if len(candidates) == 1:
        return candidates[0]
    if listed := ", ".join(repr(name[:40]) for name in (candidates or list(table))[:24]):
        several = (
            " To read several as one, give it for each."
            if role == "text"
            else " For a column of 0 and 1 for each label, give each."
        )
        raise LongstoryError(f"Which column of {path} holds the {role}s? Give --{role} with one of: {listed}.{several}")
    raise LongstoryError(f"{path} has no column left for the {role}s. Add one, and name it with --{role}.")
