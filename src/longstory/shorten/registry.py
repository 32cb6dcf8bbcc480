"""The strategies that a study can name."""

import sys
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from longstory.errors import LongstoryError, suggest
from longstory.shorten.strategy import Strategy
from longstory.study.base import checked

# Classes are named, not imported, so that a change to one strategy leaves the others' cached files alone.
KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "position": ("position:Position", {}),
    "head": ("position:Position", {"head": 1}),
    "middle": ("position:Position", {"middle": 1}),
    "tail": ("position:Position", {"tail": 1}),
    "head_middle": ("position:Position", {"head": 1, "middle": 1}),
    "middle_tail": ("position:Position", {"middle": 1, "tail": 1}),
    "head_tail": ("position:Position", {"head": 1, "tail": 1}),
    "head_middle_tail": ("position:Position", {"head": 3, "middle": 2, "tail": 2}),
    "full": ("full:Full", {}),
    "gold_extractive": ("gold:GoldExtractive", {}),
    "gold_abstractive": ("gold:GoldAbstractive", {}),
    "supplied": ("supplied:Supplied", {}),
    "abstractive": ("abstractive:Abstractive", {}),
    "text_guide": ("text_guide:TextGuide", {}),
    "extractive": ("extractive:Extractive", {}),
    "evidence": ("evidence:Evidence", {}),
    "random": ("random:RandomSentences", {}),
}


def build(kind: str, parameters: Mapping[str, Any]) -> Strategy:
    """A strategy with checked parameters, from a built-in name or an import path such as `mine:Mine`."""
    if kind in KINDS:
        path, preset = KINDS[kind]
        strategy = checked(import_strategy(f"longstory.shorten.{path}"), {**preset, **parameters})
    elif "." in kind or ":" in kind:
        strategy = checked(import_strategy(kind), parameters)
    else:
        raise LongstoryError(f"unknown strategy {kind!r}. {suggest(kind, KINDS)}")
    strategy.check()
    return strategy


def import_strategy(path: str) -> type[Strategy]:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise LongstoryError(
            f"cannot import the strategy {path!r}: {error}. Install it, or run from the folder that holds it."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        raise LongstoryError(f"{path!r} is not a subclass of longstory.Strategy.")
    return found
