"""`longstory compare`: a sensible study for a file, written out for its owner to edit."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from joblib import cpu_count
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from longstory.cache.receipts import RESULTS
from longstory.characters import terms
from longstory.cli.inspect import read_labelled
from longstory.corpus.columns import Columns
from longstory.corpus.filter import filter_corpus
from longstory.hardware import best_precision, gpus
from longstory.progress import duration, log
from longstory.study.classifier import ENGLISH, MULTILINGUAL
from longstory.study.dataset import Filtering
from longstory.study.study import load_study

STRATEGIES = ["head", "tail", "head_tail", "extractive", "text_guide", "evidence", "random", "full", "until_sure"]
LEARNING = 2  # of them, which make new texts in every fold
MOST_DOCUMENTS = {"cpu": 3000, "gpu": 50_000}
REPEATED_DOCUMENTS = 4000  # repeats pay most, and cost least, where documents are few
TOKENS_PER_TERM = 1.4
# Of the English model, on one core or one GPU. Only for saying how long a study will take.
TOKENS_PER_SECOND = {"fp32": 2000, "bf16": 5000, "gpu": 150_000}


def propose(
    data: Path,
    *,
    text: Columns | None,
    label: str | None,
    model: str | None,
    budget: int | None,
    name: str | None,
    encoding: str | None = None,
    ignore: Collection[str] = (),
) -> Path:
    """Says what it chose, and returns the study file."""
    corpus, reading = read_labelled(data, text, label, encoding, ignore)
    log.info(f"Texts are in {reading.text!r} and labels in {reading.label!r}.")
    kept, _ = filter_corpus(corpus, Filtering())
    sample = [terms(text)[0] for text in kept["text"].sample(min(len(kept), 300), random_state=0)]
    tokens = np.array([len(found) for found in sample]) * TOKENS_PER_TERM
    if model is None:
        model = ENGLISH if is_english(sample) else MULTILINGUAL
        log.info(f"The documents are {'in' if model == ENGLISH else 'not all in'} English, so the model is {model}.")
    # Half a typical document or less, so that strategies have something to choose between.
    budget = budget or next((size for size in (128, 64, 32) if 2 * size <= np.median(tokens)), 16)

    dataset: dict[str, Any] = {"name": _name_of(data), "path": str(data)}
    dataset |= reading.model_dump(exclude_none=True)
    most, classes = MOST_DOCUMENTS["gpu" if gpus() else "cpu"], kept["label"].value_counts()
    if len(kept) > most and classes.min() * most / len(kept) >= 5:
        dataset["sample"] = most
        log.info(f"To save time, the study takes a sample of {most:,}; export trains on all {len(kept):,}.")
    weights = {"class_weight": "balanced"} if classes.max() > 3 * classes.min() else {}
    study: dict[str, Any] = {
        "name": name or dataset["name"],
        "datasets": [dataset],
        "folds": int(np.clip(classes.min(), 2, 5)),
        "repeats": int(np.clip(REPEATED_DOCUMENTS // dataset.get("sample", len(kept)), 1, 5)),
        "budgets": [budget],
        "strategies": STRATEGIES,
        "classifiers": [
            {"name": "transformer", "kind": "mix", "model": model, "words": False, **weights},
            {"name": "mix", "kind": "mix", "model": model, "strategies": ["head", "full", "until_sure"], **weights},
            {"name": "tfidf", "kind": "tfidf", "strategies": ["full"], **weights},
        ],
    }
    load_study(study)
    path = _save(study, renumber=name is None)
    seconds = _seconds(dataset.get("sample", len(kept)), tokens, budget, study["folds"], model)
    log.info(
        f"Comparing {', '.join(STRATEGIES)} at {budget} tokens in {study['folds']} folds:\n"
        "with the model alone, with the model and the words mixed, and with the words alone."
    )
    log.info(
        f"That should take about {duration(seconds)}, downloads apart.\n"
        f"To change it, edit {path} and run: longstory run {path}"
    )
    return path


def is_english(documents: list[list[str]]) -> bool:
    """Whether nine documents in ten are rich in English function words, of three letters or more."""
    shares = [np.mean([len(term) > 2 and term in ENGLISH_STOP_WORDS for term in found]) for found in documents if found]
    return bool(shares) and float(np.quantile(shares, 0.1)) > 0.1


def _name_of(data: Path) -> str:
    stem = Path(data.resolve().name.removesuffix(".gz")).stem
    name = re.sub(r"[\W_]+", "-", stem).strip("-")[:50].lower()
    return "study" if name in ("", "cache", "logs") else name


def _save(study: dict[str, Any], *, renumber: bool) -> Path:
    """Never over a file that says something else, nor, unless it was named, over another study's results."""
    names = (study["name"] + (f"-{number}" if number > 1 else "") for number in count(1))
    while True:
        path = Path(f"{(name := next(names))}.yaml")
        named = study | {"name": name} if renumber else study
        content = yaml.safe_dump(
            named, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
        ).encode()
        if path.read_bytes() == content if path.exists() else not (renumber and (RESULTS / name).exists()):
            path.write_bytes(content)
            return path


def _seconds(documents: int, tokens: Any, budget: int, folds: int, model: str) -> float:
    versions = len(STRATEGIES) - 2 + LEARNING * (folds - 1)
    encoded = documents * (versions * np.minimum(tokens, budget).mean() + np.minimum(tokens, 1900).mean())
    rate = TOKENS_PER_SECOND["gpu"] if gpus() else TOKENS_PER_SECOND[best_precision()] * cpu_count() ** 0.9
    heavier = 1 if model in (ENGLISH, MULTILINGUAL) else 3  # an unknown model is taken for a base-sized one
    return 15 + encoded * heavier / rate + documents * tokens.mean() / 10_000 / cpu_count()
