"""An exported model: raw long documents in, labels out."""

import gc
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
lazy import pandas as pd

from longstory.classify.classifier import Context, make_classifier
from longstory.errors import LongstoryError
from longstory.explanation import Passage
from longstory.files import read_json
from longstory.hardware import best_precision
from longstory.labels import written
from longstory.neural.recipe import Recipe
from longstory.pipeline import Pipeline
from longstory.shorten.registry import build
from longstory.state import restore_learned
from longstory.study.classifier import load_classifier
lazy from longstory.corpus.labels import spelt_as

FORMAT = 2
MANIFEST, TRAINED_ON = "longstory.json", "trained_on.safetensors"


class Model(Pipeline, ClassifierMixin, BaseEstimator):
    """A fitted scikit-learn classifier that needs nothing but its folder. Threads may share it, and take turns."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest, self.lock = folder, (manifest := _manifest(folder)), _lock(folder)
        self.classes_, self.text_column = np.array(manifest["classes"], object), manifest["text_column"]
        files = {parameter: str(folder / name) for parameter, name in manifest["strategy"]["files"].items()}
        self.strategy = build(manifest["strategy"]["kind"], manifest["strategy"]["parameters"] | files)
        restore_learned(self.strategy, folder / "strategy")
        precision = best_precision() if manifest["precision"] == "bf16" else "fp32"
        card = {"name": str(folder / "model"), "revision": None}
        context = Context(
            precision, card=card, recipe=Recipe(**manifest["recipe"]), until_sure=self.strategy.stopping()
        )
        self.classifier = make_classifier(load_classifier(manifest["classifier"]), context)
        self.classifier.restore(folder)
        if manifest["format"] > 1:
            restore_learned(self, folder / "decision")
        self.predict(["Ready now. " * self.strategy.budget])  # which loads all that a long document needs

    def read(self, texts: Iterable[str], *, counting: bool = False) -> tuple[Any, Any]:
        with self.lock:
            return super().read(texts, counting=counting)

    def explain(self, text: str) -> list[Passage]:
        with self.lock:
            return super().explain(text)

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """The share of texts whose label, or whole list of labels, is right."""
        truth = spelt_as(pd.Series([str(written(each)) for each in y]), self.classes_, self.decision_.several)
        return float(np.average(truth == [written(each) for each in self.predict(X)], weights=sample_weight))

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Changes nothing, as with scikit-learn's FrozenEstimator. To learn from new data, run a study."""
        return self

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the folder for itself."""
        return Model, (self.folder,)


@cache
def _lock(folder: Path) -> RLock:
    """Models of one folder share a tokenizer and a summarizer."""
    return RLock()


def load(folder: str | Path) -> Model:
    """Open a folder that `longstory export` wrote."""
    collecting = gc.isenabled()
    gc.disable()  # searching the libraries for garbage, as they are imported, takes a fifth of the time
    try:
        return Model(Path(folder).expanduser().resolve())
    finally:
        if collecting:
            gc.enable()


def _manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise LongstoryError(f"{folder} is not an exported model. Make one with `longstory export`.")
    _check_whole(folder / MANIFEST, None)
    manifest = read_json(folder / MANIFEST)
    if manifest["format"] > FORMAT:
        raise LongstoryError(f"{folder} was written by a later Longstory. Upgrade to open it.")
    if manifest["format"] == 1:
        files = [*folder.rglob("*.json"), *folder.rglob("*.safetensors"), *manifest["strategy"]["files"].values()]
        recipe = {"pooling": [manifest["classifier"].get("pooling", "mean")]}
        manifest |= {
            "text_column": "text",
            "label_column": "label",
            "several_labels": False,
            "recipe": recipe,
            "sizes": dict.fromkeys(map(str, files)),
        }
    for name, size in manifest["sizes"].items():
        _check_whole(folder / name, size)
    return manifest


def _check_whole(file: Path, size: int | None) -> None:
    """By its size where that is known, or else by opening it."""
    try:
        whole = file.stat().st_size >= (size or 0)
        if size is None and file.is_file():
            read_json(file) if file.suffix == ".json" else file.suffix == ".safetensors" and safe_open(file, "np")
    except OSError, ValueError, SafetensorError:
        whole = False
    if not whole:
        raise LongstoryError(f"{file} is missing or cut off. Copy the model's whole folder again, or export it again.")
