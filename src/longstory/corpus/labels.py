"""A column of labels, as classes. Every reader leaves a document's several labels in one cell, for `labels_in`."""

import ast
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from longstory.corpus.cells import BETWEEN, cell
from longstory.corpus.names import plain
from longstory.errors import LongstoryError
from longstory.progress import log

LONGEST_OF_SEVERAL = 40


def read_labels(cells: pd.Series, path: Path) -> pd.Series:
    """Each row's one class, or ""."""
    cells = cells.str.strip()
    written = cells.value_counts(sort=False).to_dict()
    alone = set(map(label_key, written))
    held = {each: labels_in(each, alone) for each in written}
    counts: dict[str, int] = {}
    for each, labels in held.items():
        for label in labels:
            counts[label] = counts.get(label, 0) + written[each]
    spelling = _spellings(counts, path)
    classes = {each: list(dict.fromkeys(spelling[label] for label in labels)) for each, labels in held.items()}
    _refuse_several(cells, classes, path)
    _refuse_cut(cells.iloc[-1], counts, path)
    return cells.map({each: "".join(labels) for each, labels in classes.items()}).astype(str)


def label_key(label: str) -> str:
    """What two spellings of one class share: they differ in case, in how a letter is stored, or as 1 and 1.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", plain(label))


def labels_in(written: str, alone: Collection[str] = ()) -> list[str]:
    """A list, or labels that also occur `alone` joined by a separator. "Food, drink" can be one class."""
    if written[:1] + written[-1:] in ("[]", "{}"):
        try:
            match ast.literal_eval(written):
                case [*labels] | {"choices": [*labels]}:
                    return [label for each in labels if (label := cell(each).strip())]
        except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
            pass
    parts = [part.strip() for part in re.split(r"[\n|;,#]", written)]
    if len(parts) > 1 and max(map(len, parts)) <= LONGEST_OF_SEVERAL and not re.fullmatch(r"\d+,[05]", written):
        if BETWEEN in written:
            return [label for each in written.split(BETWEEN) if (label := each.strip())]
        known = [label_key(part) in alone for part in parts]
        if all(parts) and (all(known) or written[0] + written[-1] == "[]" or (any(known) and "#" in written)):
            return parts
    return [written] if written else []


def _refuse_several(cells: pd.Series, classes: dict[str, list[str]], path: Path) -> None:
    for written, labels in classes.items():
        if len(labels) > 1:
            raise LongstoryError(
                f"{path}: row {(cells == written).idxmax() + 1} has several labels, {', '.join(labels)[:60]}. "
                "Longstory takes one label for a document: keep one, or run a study for each."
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
