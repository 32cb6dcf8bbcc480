"""Shorten every document with one strategy at one budget, for each fold if the strategy learns."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from longstory.files import write_table
from longstory.progress import Progress, log
from longstory.shorten.document import Document, Shortened, documents_of
from longstory.shorten.registry import import_strategy
from longstory.shorten.ruler import Measured, Ruler
from longstory.steps.tables import read_column, read_facts, read_folds, read_parts
from longstory.store import TextStore


def shorten(
    output: Path,
    *,
    corpus: Path,
    kind: str,
    parameters: dict[str, Any],
    tokens: Path | None = None,
    folds: Path | None = None,
    word_lists: Path | None = None,
    summaries: Path | None = None,
) -> None:
    """`tokens`, `word_lists` and `summaries` are dear work that earlier steps did for many strategies at once."""
    strategy: Any = import_strategy(kind)(**parameters, unit="tokens" if tokens else "words")
    documents: Any = [document for part in read_parts(corpus) for document in documents_of(part)]
    facts: dict[str, Any] = {"chosen": {}}
    learning = applying = 0.0  # seconds for one fold; `applying` is for all documents, as if they were new
    if summaries:
        documents, stored = with_summaries(documents, summaries)
        applying, facts["overflowed"] = float(stored["seconds"].sum()), int(stored["overflowed"].sum())
        log.info(f"{facts['overflowed']:,} of {len(documents):,} documents were longer than the summarizer's input")
    if word_lists:
        lists = pd.read_parquet(word_lists)
        learning = lists.attrs["seconds"]

    if tokens:
        measuring = read_facts(tokens)
        strategy.tokenizer = measuring["tokenizer"]
        documents = Ruler("tokens", strategy.tokenizer).attach(documents, read_column(tokens, "token_ends"))
        applying += measuring["seconds"] if strategy.budgeted else 0  # else it only served the statistics
    else:
        documents = strategy.measure(documents)

    if folds is None:
        started = time.perf_counter()
        tables = [_table(None, documents, strategy.fit(documents).shorten(documents))]
        applying += time.perf_counter() - started
    else:
        parts, labels, tables = read_folds(folds), np.array(read_column(corpus, "label")), []
        progress = Progress("folds", len(parts))
        for fold in parts:
            started, train = time.perf_counter(), [documents[row] for row in fold.train]
            if word_lists:
                words = lists["word"][lists["fold"] == fold.number].tolist()
                strategy.learn(train, labels[fold.train], words)
                seen = strategy.shorten(train)
            else:
                seen = strategy.fit_shorten(train, labels[fold.train], fold.groups[fold.train])
            learned, others = time.perf_counter(), np.setdiff1d(np.arange(len(documents)), fold.train)
            both = seen + strategy.shorten([documents[row] for row in others])
            if not tables:  # later folds reuse what the first worked out about each document
                each = (time.perf_counter() - learned) / len(others)
                applying += each * len(documents)
                learning += max(learned - started - each * len(train), 0)
            tables.append(_table(fold.number, documents, [both[i] for i in np.argsort([*fold.train, *others])]))
            del seen, both
            facts["chosen"][str(fold.number)] = getattr(strategy, "chosen_", {})
            progress.advance()
    facts |= {"seconds": learning + applying, "seconds_each": applying / len(documents)}
    write_table(pa.concat_tables(tables), output, **facts)


def with_summaries(documents: list[Document], store: Path) -> tuple[list[Document], pd.DataFrame]:
    """The documents with their stored summaries, and the store's rows."""
    stored = TextStore(store).get([document.text for document in documents]).to_pandas()
    return [replace(each, generated=text) for each, text in zip(documents, stored["summary"], strict=True)], stored


def _table(fold: int | None, documents: list[Measured], shortened: list[Shortened]) -> pa.Table:
    """Spans alone are kept where there are any: the corpus has their text."""
    spans = [None if each.spans is None else each.spans.ravel() for each in shortened]
    return pa.table({
        "fold": pa.array([fold] * len(documents), pa.int64()),
        "spans": pa.array(spans, pa.list_(pa.int32())),
        "text": [each.text if each.spans is None else "" for each in shortened],
        "length": [each.length for each in shortened],
        "changed": [each.text != document.text for each, document in zip(shortened, documents, strict=True)],
    })  # fmt: skip
