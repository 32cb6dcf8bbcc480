"""A column of labels, as classes. Every reader leaves a document's several labels in one cell."""

import ast
import re
from collections import Counter
from collections.abc import Collection
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from longstory.corpus.cells import BETWEEN, cell
from longstory.corpus.names import option, plain
from longstory.errors import LongstoryError
from longstory.labels import are_several, names, some_of, written
from longstory.labels import counts as class_sizes
from longstory.progress import log

LONGEST_OF_SEVERAL = 40
SEPARATORS = "|#;,"
NUMPYS_GAP = re.compile(
    r"""(?<=['"])\s+(?=['"])|(?<=[\d.])\s+(?=-?\d)(?=[^'"]*$)"""
)  # it prints an array without commas
YES, NO = ("1", "true"), ("0", "false", "")


def read_labels(cells: pd.Series, path: Path, several: bool | str | None = None) -> tuple[pd.Series, str | None]:
    """Each row's label, or ""; and a question, if the cells might be meant otherwise."""
    cells = cells.str.strip().mask(cells == BETWEEN, "[]")
    found = cells.value_counts(sort=False).to_dict()
    lists = {each: listed_in(each) for each in found}
    if _are_flags([own for own in lists.values() if own is not None]):
        lists = {
            each: own and [str(place) for place, flag in enumerate(own) if flag == "1"] for each, own in lists.items()
        }
    plainly = [each for each in found if each and lists[each] is None]
    separator, doubt = (several, None) if isinstance(several, str) else _separator(plainly, several)
    held = {each: own if own is not None else _split(each, separator) for each, own in lists.items()}
    counts = Counter[str]()
    for each, labels in held.items():
        counts.update(dict.fromkeys(labels, found[each]))
    spelling = _spellings(counts, path)
    classes = {each: {spelling[label] for label in labels} for each, labels in held.items()}
    _refuse_cut(cells.iloc[-1], counts, path)
    if several or any(len(labels) > 1 or (each and not labels and several is None) for each, labels in classes.items()):
        if several is False:
            row = cells.map(lambda each: len(classes[each]) > 1).idxmax() + 1
            raise LongstoryError(
                f"{path}: row {row} has several labels, but was to have one. Keep one, or allow several."
            )
        return cells.map({each: each and written(labels) for each, labels in classes.items()}).astype(str), None
    return cells.map({each: "".join(labels) for each, labels in classes.items()}).astype(str), doubt


def from_columns(table: pd.DataFrame, path: Path) -> pd.Series:
    """One cell of labels from a column of 0 and 1 for each. A row that is blank in all has none known."""
    keys = table.apply(lambda cells: cells.map({each: label_key(each.strip()) for each in cells.unique()}))
    for name in keys.columns[~keys.isin(YES + NO).all()]:
        raise LongstoryError(f"{path}: the column {name!r} holds more than 0 and 1, so it cannot stand for one label.")
    cells = [repr(table.columns[row].tolist()) for row in keys.isin(YES).to_numpy()]
    return pd.Series(cells, table.index, str).mask((keys == "").all(axis=1), "")


def merged(labels: pd.Series, documents: pd.DataFrame, several: bool | str | None) -> tuple[pd.Series, str | None]:
    """Where each of a document's labels has a row, the labels of its first row alone; and perhaps a question."""
    rows = documents.assign(label=labels)[(labels != "") & documents.duplicated(keep=False) & (documents["text"] != "")]
    alike = rows.groupby(list(documents))["label"]
    if several is False or not (differing := (alike.transform("nunique") > 1).sum()):
        return labels, None
    if not several and (differing <= len(labels) / 2 or alike.ngroups == 1):  # more likely copies, labelled unlike
        asking = differing > len(labels) / 10
        return labels, _question(f"{differing:,} rows repeat a text under another label", "true") if asking else None
    labels = labels.map({each: each and written(names(each)) for each in labels.unique()})
    labels[rows.index] = alike.transform(lambda own: written([name for each in own for name in names(each)]))
    return labels.drop(rows.index[rows.duplicated(list(documents))]), None


def label_key(label: str) -> str:
    """What two spellings of one class share: they differ in case, in how a letter is stored, or as 1 and 1.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", plain(label))


def listed_in(text: str) -> list[str] | None:
    """The labels of a cell that holds a list, printed or a line each."""
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        try:
            match ast.literal_eval(NUMPYS_GAP.sub(",", text) if text[0] == "[" else text):
                case (list() | tuple() | set() as labels) | {"choices": list() as labels}:
                    return [label for each in labels if (label := cell(each).strip())]
        except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
            if text[0] == "[" and "," in text:
                return _split(text[1:-1], ",")
    return _split(text, BETWEEN) if BETWEEN in text and _could_be_labels(_split(text, BETWEEN)) else None


def _are_flags(lists: list[list[str]]) -> bool:
    """Whether each list has a 0 or 1 for every label, as in [0, 1, 0]. The labels are then named by their places."""
    flags = {*map(len, lists)} - {0, 1} and len({*map(len, lists)}) == 1 and {*chain(*lists)} <= {"0", "1"}
    return bool(flags) and any(len({*own}) < len(own) for own in lists)


def _split(text: str, separator: str | None) -> list[str]:
    return [label for each in (text.split(separator) if separator else [text]) if (label := each.strip())]


def _could_be_labels(parts: list[str]) -> bool:
    return all(0 < len(part) <= LONGEST_OF_SEVERAL for part in parts)


def _separator(cells: Collection[str], several: bool | None) -> tuple[str | None, str | None]:
    """The one that most often joins labels which also occur alone. If its parts merely recur, a question."""
    alone, found = set(map(label_key, cells)), []
    for separator in SEPARATORS if several is not False else "":
        split = {
            each: [label_key(part.strip()) for part in each.split(separator)] for each in cells if separator in each
        }
        split = {
            each: own for each, own in split.items() if _could_be_labels(own) and not re.fullmatch(r"\d+,[05]", each)
        }
        uses = Counter([*alone, *chain(*split.values())])
        if shared := [each for each, parts in split.items() if max(map(uses.__getitem__, parts)) > 1]:
            sure = sum(alone.issuperset(parts) for parts in split.values())
            # A class's name seldom has # between two words, as doccano has between labels.
            hashed = any(re.fullmatch(r"[\w -]+(#[\w -]+)+", each) and alone & {*split[each]} for each in shared)
            found.append((sure + hashed, len(shared), separator, shared[0]))
    if not found:
        return None, None
    sure, _, separator, example = max(found)
    if sure or several:
        return separator, None
    return None, _question(f"{example[:60]!r} may be one class or several", f"'{separator}'")


def spelt_as(labels: pd.Series, classes: Any, several: bool) -> pd.Series:
    """Another file's labels in the terms of a model's. It may differ in case, write 1 as 1.0, or join known labels."""
    if are_several(labels) and not several:
        raise LongstoryError("These documents have several labels each, and the model gives one. Keep one for each.")
    own = {label_key(name): name for name in classes} | {name: name for name in classes}

    def known(name: str) -> list[str]:
        for separator in [None, *SEPARATORS * several]:
            if all(found := [own.get(part) or own.get(label_key(part), "") for part in _split(name, separator)]):
                return found or [name]
        return [name]

    spelt = {label: [*chain(*map(known, names(label)))] for label in set(labels)}
    labels = labels.map({label: label and written(held if several else held[0]) for label, held in spelt.items()})
    found = class_sizes(labels[labels != ""]).index
    if (labels == "").all() or (len(found) and not found.isin(classes).any()):
        raise LongstoryError(
            f"The labels to test on, {some_of(found) or 'none'}, are not among those learned: {some_of(classes)}."
        )
    return labels


def _question(evidence: str, mend: str) -> str:
    return (
        f"Do documents have several labels? {evidence}.\n"
        f"If so, give {option('several_labels', mend)}; if not, --several-labels false."
    )


def _spellings(counts: dict[str, int], path: Path) -> dict[str, str]:
    """For each label, its class's name: a whole number without a point, or else the commonest spelling."""
    first: dict[str, str] = {}
    for label in sorted(
        counts, key=lambda each: (each.endswith("0") and "." in each, -counts[each], not each.islower())
    ):
        first.setdefault(label_key(label), label)
    spelling = {label: first[label_key(label)] for label in counts}
    if other := next((label for label in counts if spelling[label] != label), None):
        log.info(f"{path.name}: labels such as {other[:40]!r} and {spelling[other][:40]!r} count as one class.")
    seen: dict[str, str] = {}
    for key, label in first.items():
        if (alike := seen.setdefault(re.sub(r"\.$|\s", "", key), label)) != label:
            log.info(f"{path.name}: labels such as {alike[:40]!r} and {label[:40]!r} count as two classes.")
            break
    return spelling


def _refuse_cut(last: str, counts: dict[str, int], path: Path) -> None:
    if counts.get(last) == 1 and not last.isdigit() and path.suffix.lower() in (".csv", ".tsv"):
        whole = next((label for label, n in counts.items() if n >= 5 and label.startswith(last)), None)
        if whole and label_key(whole) != label_key(last) and path.read_bytes().endswith(last.encode()):
            raise LongstoryError(f"{path} is cut off: it ends in {last!r}, not {whole!r}. Export it again.")
