"""`longstory inspect`."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from longstory.corpus.columns import guess_columns, read_table
from longstory.corpus.profile import profile
from longstory.corpus.read import corpus_of
from longstory.study.dataset import Reading

MOST_CLASSES = 30


def read_labelled(data: Path, text: str | None, label: str | None) -> tuple[pd.DataFrame, Reading]:
    return labelled(read_table(data, [name for name in (text, label) if name]), data, text, label)


def labelled(table: pd.DataFrame, data: Path, text: str | None, label: str | None) -> tuple[pd.DataFrame, Reading]:
    text, label = guess_columns(table, data, text, label)
    reading = Reading(text=text, label=label)
    return corpus_of(table, reading, data), reading


def describe(data: Path, text: str | None, label: str | None, *, as_json: bool) -> str:
    corpus, reading = read_labelled(data, text, label)
    facts: dict[str, Any] = {"text_column": reading.text, "label_column": reading.label} | profile(corpus)
    if as_json:
        return json.dumps(facts, indent=2, ensure_ascii=False)
    classes = [f"{label!r:.60}: {count:,}" for label, count in facts["classes"].items()]
    more = [f"and {len(classes) - MOST_CLASSES:,} more"] if len(classes) > MOST_CLASSES else []
    rows = {
        "Columns": f"texts in {reading.text!r}, labels in {reading.label!r}",
        "Documents": f"{facts['documents']:,} of {facts['rows']:,} rows "
        f"({facts['empty_texts']:,} lack a text, {facts['empty_labels']:,} a label)",
        "Copies": f"{facts['duplicates']:,} duplicates, {facts['conflicts']:,} with conflicting labels, "
        f"{facts['near_duplicates']:,} with a near copy",
        "Classes": "\n".join(classes[:MOST_CLASSES] + more),
        "Words": ", ".join(f"{name} {value:,}" for name, value in facts["words"].items()),
        "Share over": ", ".join(f"{limit} words {share:.0%}" for limit, share in facts["share_over"].items()),
    }
    return (
        tabulate(rows.items(), tablefmt="plain")
        + "\n\nA word takes at least one of a model's tokens: about 1.3 in English."
    )
