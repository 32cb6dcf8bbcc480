"""Saving what a strategy or classifier has learned, as JSON and safetensors. Loading it runs no code."""

import dataclasses
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import safetensors.numpy

from longstory.errors import LongstoryError
from longstory.files import read_json, write_json

LEARNERS = "longstory.learners."


def save_learned(owner: Any, folder: Path) -> None:
    """Saves the attributes whose names end in an underscore, as scikit-learn marks what is learned."""
    arrays: dict[str, Any] = {}

    def pack(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
            return {"array": name}
        if isinstance(value, np.ndarray):
            return {"objects": pack(value.tolist())}
        if dataclasses.is_dataclass(value) and type(value).__module__.startswith(LEARNERS):
            fields = {field.name: pack(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return {
                "learner": f"{type(value).__module__.removeprefix(LEARNERS)}:{type(value).__name__}",
                "fields": fields,
            }
        if isinstance(value, dict):
            return {"dict": [[pack(key), pack(each)] for key, each in value.items()]}
        if isinstance(value, list):
            return [pack(each) for each in value]
        if isinstance(value, tuple | set):
            return {"set" if isinstance(value, set) else "tuple": pack(list(value))}
        if isinstance(value, str | int | float | np.generic | None):
            return value.item() if isinstance(value, np.generic) else value
        raise LongstoryError(
            f"{type(owner).__name__} learned a {type(value).__name__}, which cannot be saved without pickle.\n"
            "Keep what it learns in arrays, numbers, strings, lists, sets and dicts."
        )

    learned = {name: pack(value) for name, value in vars(owner).items() if name.endswith("_") and name[0] != "_"}
    write_json(learned, folder / "learned.json")
    (folder / "learned.safetensors").write_bytes(safetensors.numpy.save(arrays))


def restore_learned(owner: Any, folder: Path) -> None:
    arrays = safetensors.numpy.load_file(folder / "learned.safetensors")

    def unpack(value: Any) -> Any:
        match value:
            case {"array": name}:
                return arrays[name]
            case {"objects": values}:
                return np.array(unpack(values), object)
            case {"learner": name, "fields": fields} if dataclasses.is_dataclass(resolve_name(LEARNERS + name)):
                return resolve_name(LEARNERS + name)(**{key: unpack(each) for key, each in fields.items()})
            case {"dict": pairs}:
                return dict(unpack(pairs))
            case {"set": values}:
                return set(unpack(values))
            case {"tuple": values}:
                return tuple(unpack(values))
            case list():
                return [unpack(each) for each in value]
        return value

    for name, value in read_json(folder / "learned.json").items():
        setattr(owner, name, unpack(value))
