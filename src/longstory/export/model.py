"""An exported model: raw long documents in, labels out."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from longstory.batching import batches
from longstory.classify.classifier import Context, make_classifier
from longstory.errors import LongstoryError
from longstory.files import read_json
from longstory.hardware import best_precision
from longstory.shorten.document import as_documents
from longstory.shorten.registry import build
from longstory.state import restore_learned
from longstory.study.classifier import load_classifier

FORMAT = 1
MANIFEST = "longstory.json"
VECTOR = 3000  # bytes, which even the shortest text becomes


class Model:
    """A strategy and a classifier, both fitted. It needs nothing but its folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).is_file():
            raise LongstoryError(f"{folder} is not an exported model. Make one with `longstory export`.")
        self.manifest = manifest = read_json(folder / MANIFEST)
        if manifest["format"] > FORMAT:
            raise LongstoryError(f"{folder} was written by a later Longstory. Upgrade to open it.")
        self.classes_ = np.array(manifest["classes"], object)
        files = {parameter: str(folder / name) for parameter, name in manifest["strategy"]["files"].items()}
        self.strategy = build(manifest["strategy"]["kind"], manifest["strategy"]["parameters"] | files)
        restore_learned(self.strategy, folder / "strategy")
        precision = best_precision() if manifest["precision"] == "bf16" else "fp32"
        context = Context(precision, model={"name": str(folder / "model"), "revision": None})
        self.classifier = make_classifier(load_classifier(manifest["classifier"]), context)
        self.classifier.restore(folder)

    def predict_proba(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """A row for each text, and a column for each of `classes_`."""
        sources = [document.text for document in as_documents(texts)]
        probabilities = np.zeros((len(sources), len(self.classes_)))
        for batch in batches(sources, overhead=VECTOR):
            read = self.classifier.read(self.strategy.transform(sources[batch]), sources[batch])
            probabilities[batch] = self.classifier.predict_proba(read.features)
        return probabilities

    def predict(self, texts: Iterable[str]) -> NDArray[np.object_]:
        """The labels, as they were written in the training data."""
        return self.classes_[self.predict_proba(texts).argmax(axis=1)]


def load(folder: str | Path) -> Model:
    """Open a folder that `longstory export` wrote."""
    return Model(Path(folder).expanduser().resolve())
