"""Shorten every document with one strategy at one budget, for each fold if the strategy learns."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from longstory.cache.store import TextStore
from longstory.parquet import read_batches, read_column, read_facts, write_table
from longstory.pipeline import Pipeline
from longstory.progress import Progress
from longstory.shorten.document import Document, Shortened, documents_of, with_summaries
from longstory.shorten.registry import build_afresh
from longstory.shorten.ruler import Ruler
from longstory.steps.handover import read_folds


def shorten(
    *,
    documents: Path,
    folds: Path,
    strategy: dict[str, Any],
    shortened: Path,
    tokenizer: Path | None = None,
    tokens: Path | None = None,
    summaries: Sequence[Path] = (),
) -> None:
    """`tokens` and `summaries` are dear work that earlier steps did for many strategies at once."""
    parameters = strategy["parameters"] | {"tokenizer": tokenizer and str(tokenizer)}
    first = build_afresh(strategy["kind"], parameters)
    corpus: Any = [document for batch in read_batches(documents) for document in documents_of(batch.to_pandas())]
    facts: dict[str, Any] = {"learns": first.learns, "chosen": {}, "words": {}}
    learning = applying = 0.0  # seconds for one fold; `applying` is for all documents, as if they were new
    if summaries:
        stored = TextStore.listed_in(summaries).get([document.text for document in corpus]).to_pandas()
        corpus, applying = with_summaries(corpus, stored["summary"]), float(stored["seconds"].sum())
        facts["overflowed"] = int(stored["overflowed"].sum())
    if tokens:
        corpus = Ruler("tokens", first.tokenizer).attach(corpus, read_column(tokens, "token_ends"))
        needed = ends.share_read([each.text for each in corpus]) if (ends := first.ends()) else first.budgeted
        applying += read_facts(tokens)["seconds"] * needed  # the rest only served the statistics
    else:
        corpus = first.measure(corpus)

    started, tables = time.perf_counter(), []
    if first.learns:
        parts, labels = list(read_folds(folds).values()), np.array(read_column(documents, "label"))
        progress = Progress("folds", len(parts))
        for fold in parts:
            pipeline = Pipeline(strategy=build_afresh(strategy["kind"], parameters))
            tables.append(_table(fold.number, corpus, pipeline.fit_strategy(corpus, labels, fold)))
            if fold is parts[0]:  # later folds reuse what the first worked out about each document
                applying += (once := pipeline.seconds_each * len(corpus))
                learning = max(time.perf_counter() - started - once, 0)
            facts["chosen"][fold.number] = getattr(pipeline.strategy, "chosen_", {})
            facts["words"][fold.number] = pipeline.strategy.important_words()
            progress.advance()
    else:
        tables.append(_table(None, corpus, first.fit(corpus).shorten(corpus)))
        applying += time.perf_counter() - started
    facts |= {"seconds": learning + applying, "seconds_each": applying / len(corpus)}
    write_table(pa.concat_tables(tables), shortened, **facts)


def _table(fold: int | None, documents: list[Document], shortened: list[Shortened]) -> pa.Table:
    """Spans alone are kept where there are any: the corpus has their text."""
    spans = [None if each.spans is None else each.spans.ravel() for each in shortened]
    return pa.table({
        "fold": pa.array([fold] * len(documents), pa.int64()),
        "spans": pa.array(spans, pa.list_(pa.int32())),
        "text": [each.text if each.spans is None else "" for each in shortened],
        "length": [each.length for each in shortened],
        "changed": [each.text != document.text for each, document in zip(shortened, documents, strict=True)],
    })  # fmt: skip
