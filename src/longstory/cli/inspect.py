"""`longstory inspect`."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from longstory.corpus.columns import Columns, guess_columns, listed, read_table
from longstory.corpus.profile import profile
from longstory.corpus.read import corpus_of
from longstory.labels import are_several, some_of
from longstory.progress import log
from longstory.study.base import checked
from longstory.study.dataset import Reading

MOST_CLASSES = 30


def read_labelled(
    data: Path,
    text: Columns | None,
    label: Columns | None,
    encoding: str | None = None,
    ignore: Collection[str] = (),
    several: bool | str | None = None,
) -> tuple[pd.DataFrame, Reading]:
    """`ignore` holds optional columns to leave unused."""
    return labelled(
        read_table(data, listed(text, label), encoding=encoding), data, text, label, encoding, ignore, several
    )


def labelled(
    table: pd.DataFrame,
    data: Path,
    text: Columns | None,
    label: Columns | None,
    encoding: str | None = None,
    ignore: Collection[str] = (),
    several: bool | str | None = None,
) -> tuple[pd.DataFrame, Reading]:
    text, label = guess_columns(table, data, text, label)
    several = {"true": True, "yes": True, "false": False, "no": False}.get(str(several).lower(), several)
    given = {"text": text, "label": label, "encoding": encoding, "several_labels": several}
    reading = checked(Reading, given | dict.fromkeys(ignore, False))
    return corpus_of(table, reading, data), reading


def columns_of(corpus: pd.DataFrame, reading: Reading) -> str:
    several = ", several to a document" * are_several(corpus["label"])
    return f"texts in {some_of(listed(reading.text))}; labels in {some_of(listed(reading.label))}{several}"


def describe(corpus: pd.DataFrame, reading: Reading, *, as_json: bool) -> str:
    facts: dict[str, Any] = {"text_column": reading.text, "label_column": reading.label} | profile(corpus)
    if question := corpus.attrs.get("question"):
        log.warning(question)
    if as_json:
        return json.dumps(facts, indent=2, ensure_ascii=False)
    classes = [f"{label!r:.60}: {count:,}" for label, count in facts["classes"].items()]
    more = [f"and {len(classes) - MOST_CLASSES:,} more"] if len(classes) > MOST_CLASSES else []
    rows = {
        "Columns": columns_of(corpus, reading),
        "Documents": f"{facts['documents']:,} of {facts['rows']:,} rows "
        f"({facts['empty_texts']:,} lack a text, {facts['empty_labels']:,} a label)",
        "Copies": f"{facts['duplicates']:,} duplicates, {facts['conflicts']:,} with conflicting labels, "
        f"{facts['near_duplicates']:,} with a near copy",
        "Classes": "\n".join(classes[:MOST_CLASSES] + more),
        "Split": ", ".join(f"{part} {count:,}" for part, count in (facts["split"] or {}).items()) or "none",
        "Words": ", ".join(f"{name} {value:,}" for name, value in facts["words"].items()),
        "Share over": ", ".join(f"{limit} words {share:.0%}" for limit, share in facts["share_over"].items()),
    }
    return (
        tabulate(rows.items(), tablefmt="plain")
        + "\n\nA word takes at least one of a model's tokens: about 1.3 in English."
    )
