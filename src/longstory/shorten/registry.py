"""The strategies that a study can name."""

import sys
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic_core import to_jsonable_python

from longstory.cache.keys import allow_local_imports, checksum, is_users, sources
from longstory.errors import LongstoryError, suggest
from longstory.shorten.strategy import Strategy
from longstory.study.base import checked
lazy from longstory.study.strategy import SET_BY_THE_STUDY, Variant
lazy from longstory.study.study import Study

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
    "until_sure": ("until_sure:UntilSure", {}),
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


def build_afresh(kind: str, parameters: Mapping[str, Any]) -> Strategy:
    """One that shares nothing with an earlier one, not even what the user's class or module has gathered."""
    import_strategy(kind)
    for module in sources(kind.partition(":")[0]):
        if is_users(module.partition(".")[0]):
            sys.modules.pop(module, None)
    return build(kind, deepcopy(parameters))


def build_variants(study: Study) -> dict[str, Strategy]:
    """By name, each strategy of a study. A fault in one is a fault in the study file."""
    built = {}
    for variant in study.variants():
        try:
            built[variant.name] = build(variant.entry.kind, variant.parameters)
        except LongstoryError as error:
            place = study.strategies.index(variant.entry)
            raise LongstoryError(f"In the study file, strategies[{place}]: {error}") from None
    # A built-in may have been left out of a reduced study.
    for name in {name for paper in study.published for name in paper.scores} - KINDS.keys() - built.keys():
        raise LongstoryError(
            f"In the study file, published.scores: {name!r} is not in this study. {suggest(name, built)}"
        )
    return built


def own_parameters(strategy: Strategy) -> dict[str, Any]:
    """With their defaults filled in. A Path names a file on whose content the result depends."""
    every = strategy.get_params(deep=False).items()
    return {key: v.expanduser() if isinstance(v, Path) else v for key, v in every if key not in SET_BY_THE_STUDY}


def describe(variant: Variant, strategy: Strategy) -> dict[str, Any]:
    """For the record of a study."""
    entry, parameters = variant.entry, own_parameters(strategy)
    sweep = {"name": entry.name, "parameter": next(iter(entry.sweep), None), "value": variant.swept}
    return {
        "kind": entry.kind,
        "portable": strategy.portable,
        "parameters": to_jsonable_python(parameters, fallback=str),
        "checksums": {key: checksum(path) for key, path in parameters.items() if isinstance(path, Path)},
        "sweep": sweep if entry.sweep else None,
    }


def import_strategy(path: str) -> type[Strategy]:
    allow_local_imports()
    try:
        found = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise LongstoryError(
            f"cannot import the strategy {path!r}: {error}. Install it, or run from the folder that holds it."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        raise LongstoryError(f"{path!r} is not a subclass of longstory.Strategy.")
    return found
