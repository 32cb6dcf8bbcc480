"""Count each document's words, once for all folds and word lists. No label is read."""

import time
from pathlib import Path

from longstory.files import replacing, write_json
from longstory.learners.bag import Bag
from longstory.steps.tables import read_column


def count_words(output: Path, *, corpus: Path) -> None:
    texts = read_column(corpus, "text")
    started = time.perf_counter()
    bag = Bag.of(texts)
    write_json({"seconds": time.perf_counter() - started}, output.with_name("cost.json"))
    with replacing(output) as draft:
        bag.save(draft)
