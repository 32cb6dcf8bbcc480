"""Longstory: which way of shortening long documents keeps the most accuracy."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from longstory.errors import LongstoryError
    from longstory.export.model import load
    from longstory.shorten.abstractive import Abstractive
    from longstory.shorten.evidence import Evidence
    from longstory.shorten.extractive import Extractive
    from longstory.shorten.position import Position
    from longstory.shorten.strategy import Strategy
    from longstory.shorten.text_guide import TextGuide

__all__ = ["Abstractive", "Evidence", "Extractive", "LongstoryError", "Position", "Strategy", "TextGuide", "load"]

# An idle OpenMP thread spins for milliseconds by default. On a busy machine that starves the thread that it waits for.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

# Imported on first use, so that no job or command pays for what it does not need.
_HOMES = {
    "Abstractive": "shorten.abstractive",
    "Evidence": "shorten.evidence",
    "Extractive": "shorten.extractive",
    "LongstoryError": "errors",
    "Position": "shorten.position",
    "Strategy": "shorten.strategy",
    "TextGuide": "shorten.text_guide",
    "load": "export.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'longstory' has no attribute {name!r}")
    return getattr(import_module(f"longstory.{_HOMES[name]}"), name)
