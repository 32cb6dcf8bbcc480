"""Tokenize a corpus, once for all the strategies and budgets that count one model's tokens."""

import time
from pathlib import Path

import pyarrow as pa

from longstory.batching import batches
from longstory.parquet import read_column, write_table
from longstory.shorten.counting import token_counter


def tokenize(*, documents: Path, tokenizer: Path, tokens: Path) -> None:
    counter, texts, started = token_counter(str(tokenizer)), read_column(documents, "text"), time.perf_counter()
    ends = pa.chunked_array((counter.ends(texts[batch]) for batch in batches(texts)), pa.list_(pa.int32()))
    write_table(pa.table({"token_ends": ends}), tokens, seconds=time.perf_counter() - started)
