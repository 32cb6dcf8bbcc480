"""`longstory shorten` and `longstory predict`: JSON Lines on standard output, in input order."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from longstory.cli.inspect import labelled, read_labelled
from longstory.corpus.columns import read_table, row_names, stream_texts
from longstory.corpus.duplicates import groups_of
from longstory.errors import LongstoryError
from longstory.export.model import load
from longstory.progress import Progress, log
from longstory.shorten.document import documents_of
from longstory.shorten.registry import build
from longstory.shorten.strategy import Strategy
from longstory.shorten.summary import Summary

AT_ONCE = 1000  # documents
UNSPACED_RUN = r"\S{100}"


def write_predictions(folder: Path, data: Path, text: str | None, *, explain: bool) -> None:
    model, progress = load(folder), Progress("Documents", None)
    for table in stream_texts(data, text, AT_ONCE, model.text_column):
        found = model.predict_proba(table["text"])
        for id, source, answer, own in zip(table["id"], table["text"], model.answers(found), found, strict=True):
            probabilities = None if answer is None else dict(zip(model.classes_, own.round(8).tolist(), strict=True))
            passages = {"passages": model.explain(source)} if explain else {}
            _write([{"id": id, "predicted": answer, "probabilities": probabilities, **passages}])
            progress.advance()


def write_shortened(
    data: Path,
    kind: str,
    budget: int | None,
    unit: str | None,
    model: str | None,
    text: str | None,
    label: str | None,
    fit_on: Path | None,
) -> None:
    strategy = build(kind, {"budget": budget, "unit": unit or ("tokens" if model else "words"), "tokenizer": model})
    if strategy.stopping():
        raise LongstoryError(f"{kind} reads as it classifies, and gives no shortened text. Use it in a study.")
    if strategy.unit == "tokens" and not model:
        raise LongstoryError("To count tokens, name their model with --model.")
    if isinstance(strategy, Summary):
        strategy.within_budget = True
    if model and "model" in strategy.get_params():
        strategy.set_params(model=model)

    learned_from = None
    if strategy.learns and fit_on:
        corpus, reading = read_labelled(fit_on, text, label)
        train, learned_from = _labelled(corpus), reading.text
        strategy.fit(documents_of(train), train["label"])
    elif strategy.learns or not strategy.portable:
        try:
            table = read_table(data, [name for name in (text, label) if name], every_row=True)
            corpus, reading = labelled(table, data, text, label)
        except LongstoryError as error:
            mend = f"\n{kind} learns from labels: DATA must have them, or --fit-on name a file that has."
            raise LongstoryError(f"{error}{mend * strategy.learns}") from error
        made = _out_of_fold(strategy, corpus) if strategy.learns else strategy.transform(documents_of(corpus))
        rows = zip(
            row_names(table, reading.text),
            pd.Series(made, corpus.index).reindex(table.index, fill_value=""),
            strict=True,
        )
        _write({"id": id, "text": text} for id, text in rows)
        return
    progress = Progress("Documents", None)
    for table in stream_texts(data, text, AT_ONCE, learned_from):
        texts = strategy.transform(documents_of(table))
        if strategy.unit == "words" and not progress.done and table["text"].str.contains(UNSPACED_RUN).mean() > 0.5:
            log.warning("These texts have few spaces, and so few words. To count tokens instead, give a --model.")
        _write({"id": id, "text": text} for id, text in zip(table["id"], texts, strict=True))
        progress.advance(len(table))


def _labelled(corpus: pd.DataFrame) -> pd.DataFrame:
    known = corpus[(corpus["label"] != "") & (corpus["text"].str.strip() != "")]
    if known["label"].nunique() < 2:
        raise LongstoryError(
            "This strategy learns from labels, and needs documents of two classes or more. See --fit-on."
        )
    return known


def _out_of_fold(strategy: Strategy, corpus: pd.DataFrame) -> pd.Series:
    """Rows without a label are shortened by what all the others teach."""
    train = _labelled(corpus)
    shortened = strategy.shorten_out_of_fold(documents_of(train), train["label"], groups_of(train))
    texts = pd.Series([each.text for each in shortened], train.index)
    if len(rest := corpus.drop(train.index)):
        strategy.fit(documents_of(train), train["label"])
        texts = pd.concat([texts, pd.Series(strategy.transform(documents_of(rest)), rest.index)])
    return texts.sort_index()


def _write(records: Iterable[dict[str, Any]]) -> None:
    sys.stdout.writelines(json.dumps(record) + "\n" for record in records)
    sys.stdout.flush()
