"""What `compare` finds out about a file, and the studies that it can write for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from longstory.cache.receipts import RESULTS
from longstory.characters import terms
from longstory.cli.inspect import columns_of
from longstory.corpus.duplicates import groups_of
from longstory.corpus.folds import make_folds
from longstory.corpus.holdout import documents_in
from longstory.errors import LongstoryError
from longstory.labels import are_several, counts, some_of
from longstory.progress import log
from longstory.study.classifier import ENGLISH, MULTILINGUAL
from longstory.study.dataset import Dataset, Reading
from longstory.study.study import load_study

TOKENS_PER_TERM = 1.4
REPEATED_DOCUMENTS = 4000  # repeats pay most, and cost least, where documents are few

type Choice = tuple[dict[str, Any], str]
"""A classifier's settings, and a strategy."""


@dataclass(frozen=True)
class Task:
    name: str | None
    """As the user gave it."""
    dataset: dict[str, Any]
    documents: int
    classes: int
    tested: int
    """Documents in a test set that is kept from the study."""
    folds: int
    sampled_folds: int
    """A sample gives each class enough documents or none, so a rare one does not lower this."""
    tokens: NDArray[np.float64]
    """About how many there are in each of some documents."""
    model: str
    budget: int
    most_repeats: int = 5

    def folds_of(self, sample: int) -> int:
        return self.sampled_folds if sample < self.documents else self.folds

    def study(self, choices: Sequence[Choice], sample: int) -> dict[str, Any]:
        classifiers: dict[str, Any] = {}
        for classifier, strategy in choices:
            classifiers.setdefault(classifier["name"], classifier | {"strategies": []})
            classifiers[classifier["name"]]["strategies"].append(strategy)
        strategies = list(dict.fromkeys(strategy for _, strategy in choices))
        everywhere = all(
            "head" in own or len(own) == 1 for own in (each["strategies"] for each in classifiers.values())
        )
        return {
            "name": self.name or self.dataset["name"],
            "datasets": [self.dataset | ({"sample": sample} if sample < self.documents else {})],
            "folds": self.folds_of(sample),
            "repeats": int(np.clip(REPEATED_DOCUMENTS // min(sample, self.documents), 1, self.most_repeats)),
            "budgets": [self.budget],
            "strategies": strategies,
            "baseline": "head" if everywhere and "head" in strategies else "full",
            "classifiers": list(classifiers.values()),
        }


def survey(
    corpus: pd.DataFrame,
    reading: Reading,
    data: Path,
    test: Path | None,
    *,
    model: str | None,
    budget: int | None,
    name: str | None,
) -> Task:
    """Says what it chose. Data that no study could run on is refused here."""
    if question := corpus.attrs.get("question"):
        raise LongstoryError(question)
    several = are_several(corpus["label"])
    log.info(f"Reading {columns_of(corpus, reading)}.")
    dataset: dict[str, Any] = {"name": _name_of(data), "path": str(data), **reading.model_dump(exclude_none=True)}
    if test or "split" in corpus:
        dataset["test"] = str(test) if test else True
    kept, _, held = documents_in(corpus, Dataset(**dataset))
    if len(held):
        log.info(f"Your {len(held):,} test documents take no part in the choice, and will score it at the end.")
    apart = pd.Series(groups_of(kept)).groupby(np.zeros(len(kept)) if several else kept["label"]).nunique()
    if len(rare := apart.index[apart < 2]) and (apart >= 2).sum() > 1:
        dataset["without_classes"], kept = rare.tolist(), kept[~kept["label"].isin(rare)].reset_index(drop=True)
        log.warning(
            f"Set aside, since a class needs two unlike documents to be both learned and tested: {some_of(rare)}."
        )
    folds = int(np.clip(min(len(kept) if several else kept["label"].value_counts().min(), apart.sum() // 2), 2, 5))
    sampled = None if "fold" in kept else int(np.clip(apart.sum() // 2, 2, 5))
    folds = make_folds(kept, folds=folds, dev="from_train", length_bins=None)["fold"].nunique()

    sample = [terms(text)[0] for text in kept["text"].sample(min(len(kept), 300), random_state=0)]
    tokens = np.array([len(found) for found in sample]) * TOKENS_PER_TERM
    if model is None:
        model = ENGLISH if is_english(sample) else MULTILINGUAL
        log.info(f"The documents are {'in' if model == ENGLISH else 'not all in'} English, so the model is {model}.")
    # Half a typical document or less, so that strategies have something to choose between.
    budget = budget or next((size for size in (128, 64, 32) if 2 * size <= np.median(tokens)), 16)
    return Task(
        name, dataset, len(kept), len(counts(kept["label"])), len(held), folds, sampled or folds, tokens, model, budget
    )


def is_english(documents: list[list[str]]) -> bool:
    """Whether nine documents in ten are rich in English function words, of three letters or more."""
    shares = [np.mean([len(term) > 2 and term in ENGLISH_STOP_WORDS for term in found]) for found in documents if found]
    return bool(shares) and float(np.quantile(shares, 0.1)) > 0.1


def _name_of(data: Path) -> str:
    stem = Path(data.resolve().name.removesuffix(".gz")).stem
    name = re.sub(r"[\W_]+", "-", stem).strip("-")[:45].lower()
    return "study" if name in ("", "cache", "logs") else name


def save(study: dict[str, Any], *, renumber: bool) -> tuple[Path, str]:
    """The file and the study's name. Never over a file that says something else, nor, if it may `renumber`, over
    another study's results."""
    load_study(study)
    names = (study["name"] + (f"-{number}" if number > 1 else "") for number in count(1))
    while True:
        path = Path(f"{(name := next(names))}.yaml")
        named = study | {"name": name} if renumber else study
        content = yaml.safe_dump(
            named, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
        ).encode()
        if path.read_bytes() == content if path.exists() else not (renumber and (RESULTS / name).exists()):
            path.write_bytes(content)
            return path, named["name"]
