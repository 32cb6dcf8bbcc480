"""Fit Text Guide's word list on each training fold."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from longstory.files import read_json, write_table
from longstory.learners.bag import Bag
from longstory.progress import Progress
from longstory.shorten import word_list
from longstory.steps.tables import read_column, read_folds


def rank_words(output: Path, *, corpus: Path, folds: Path, bag: Path, **listing: Any) -> None:
    labels = np.array(read_column(corpus, "label"))
    counts, parts = Bag.load(bag), read_folds(folds)
    progress, started, lists = Progress("folds", len(parts)), time.perf_counter(), []
    for fold in parts:
        ranked = word_list.rank_words(counts[fold.train], labels[fold.train], **listing)
        lists.append(pd.DataFrame({"fold": fold.number, "word": ranked.words, "importance": ranked.importance}))
        progress.advance()
    seconds = (time.perf_counter() - started) / len(parts) + read_json(bag.with_name("cost.json"))["seconds"]
    write_table(pd.concat(lists), output, seconds=seconds)
