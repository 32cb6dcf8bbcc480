"""An exported model: raw long documents in, labels out."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from longstory.classify.classifier import Context, make_classifier
from longstory.errors import LongstoryError
from longstory.files import read_json
from longstory.hardware import best_precision
from longstory.neural.recipe import Recipe
from longstory.pipeline import Pipeline
from longstory.shorten.registry import build
from longstory.state import restore_learned
from longstory.study.classifier import load_classifier

FORMAT = 2
MANIFEST = "longstory.json"


class Model(Pipeline):
    """A fitted pipeline that needs nothing but its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, (manifest := _manifest(folder))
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

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the folder for itself."""
        return Model, (self.folder,)


def load(folder: str | Path) -> Model:
    """Open a folder that `longstory export` wrote."""
    return Model(Path(folder).expanduser().resolve())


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
        manifest |= {"text_column": "text", "recipe": recipe, "sizes": dict.fromkeys(map(str, files))}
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
