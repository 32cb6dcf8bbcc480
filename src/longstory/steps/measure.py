"""Tokenize a corpus, once for all the strategies and budgets that count one model's tokens."""

import time
from pathlib import Path

import pandas as pd

from longstory.files import write_table
from longstory.shorten.counting import token_counter
from longstory.steps.tables import read_column


def measure(output: Path, *, corpus: Path, model: Path) -> None:
    tokenizer, texts = str(model.with_name("tokenizer.json")), read_column(corpus, "text")
    counter, started = token_counter(tokenizer), time.perf_counter()
    table = pd.DataFrame({"token_ends": pd.Series(counter.ends(texts), dtype=object)})
    write_table(table, output, tokenizer=tokenizer, seconds=time.perf_counter() - started)
