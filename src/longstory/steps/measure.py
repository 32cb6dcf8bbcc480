"""Tokenize a corpus, once for all the strategies and budgets that count one model's tokens."""

import time
from pathlib import Path

import pyarrow as pa

from longstory.batching import batches
from longstory.files import write_table
from longstory.shorten.counting import token_counter
from longstory.steps.tables import read_column


def measure(output: Path, *, corpus: Path, model: Path) -> None:
    tokenizer = str(model.with_name("tokenizer.json"))
    counter, texts, started = token_counter(tokenizer), read_column(corpus, "text"), time.perf_counter()
    ends = pa.chunked_array((counter.ends(texts[batch]) for batch in batches(texts)), pa.list_(pa.int32()))
    write_table(pa.table({"token_ends": ends}), output, tokenizer=tokenizer, seconds=time.perf_counter() - started)
