"""The settings page and the JSON schema, both from the typed settings. `make reference` writes them."""

import inspect
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from docstring_parser import parse_from_object
from pydantic import TypeAdapter

from longstory.shorten.registry import KINDS, import_strategy
from longstory.study import classifier
from longstory.study.dataset import Dataset
from longstory.study.strategy import SET_BY_THE_STUDY, StrategyEntry
from longstory.study.study import Published, Study

INTRODUCTION = """# Settings

<!-- Written by `make reference` from the typed settings. Edit those, not this. -->

A study file is YAML. It inherits these defaults and nothing else. Where a list is expected, one value will do.
"""


def schema() -> dict[str, Any]:
    """What a study file may hold, shorthands included."""
    whole = Study.model_json_schema()
    parts = whole["$defs"]
    parts["StrategyEntry"] = {"anyOf": [{"type": "string"}, parts["StrategyEntry"] | {"required": []}]}
    for kind in classifier.KINDS.values():
        parts[kind.__name__]["required"].remove("name")
    return whole


def page() -> str:
    sections = [INTRODUCTION, *_section("## The study", Study), *_section("## A dataset", Dataset)]
    sections += _section("## A strategy", StrategyEntry, optional=("name", "kind"))
    for path, kinds in groupby(KINDS, lambda kind: KINDS[kind][0]):
        first, *presets = kinds
        sections += _section(
            f"### `{first}`", import_strategy(f"longstory.shorten.{path}"), skip=tuple(SET_BY_THE_STUDY)
        )
        if presets:
            shares = {name: ", ".join(f"{key} {value}" for key, value in KINDS[name][1].items()) for name in presets}
            sections.append("Ready made: " + "; ".join(f"`{name}` ({each})" for name, each in shares.items()) + ".\n")
    sections += _section("## A classifier", classifier.AnyKind, optional=("name",))
    for name, kind in classifier.KINDS.items():
        sections += _section(f"### `kind: {name}`", kind, skip=("kind", *classifier.AnyKind.model_fields))
    return "\n".join([*sections, *_section("## Published scores", Published)])


def _section(title: str, kind: Any, *, skip: tuple[str, ...] = (), optional: tuple[str, ...] = ()) -> Iterator[str]:
    described = TypeAdapter(kind).json_schema()
    meanings = {
        each.arg_name: each.description
        for base in kind.__mro__[::-1]
        if base.__module__.startswith("longstory")
        for each in parse_from_object(base).params
    }
    yield f"{title}\n\n{inspect.cleandoc(kind.__doc__ or '')}\n"
    rows = [
        f"| `{name}` | {_values(field)} | {_default(field, name in optional)} | {' '.join(meanings[name].split())} |"
        for name, field in described["properties"].items()
        if name not in skip
    ]
    if rows:
        yield "\n".join(["| Key | Values | Default | Meaning |", "|---|---|---|---|", *rows, ""])


def _default(field: dict[str, Any], optional: bool) -> str:
    if "default" not in field:
        return "" if optional else "required"
    return "" if field["default"] in (None, [], {}) else f"`{json.dumps(field['default']).strip(chr(34))}`"


def _values(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return ", ".join(_values(each) for each in field["anyOf"] if each.get("type") != "null")
    if "enum" in field or "const" in field:
        return ", ".join(f"`{json.dumps(each).strip(chr(34))}`" for each in field.get("enum", [field.get("const")]))
    names = {"array": "list", "object": "mapping", "string": "text", "boolean": "`true`, `false`"}
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    bounds = " and ".join(f"{sign} {field[key]:g}" for key, sign in signs.items() if key in field)
    return f"{names.get(kind := field.get('type', 'object'), kind)} {bounds}".strip()


def files() -> dict[Path, str]:
    return {Path("docs/settings.md"): page(), Path("config/schema.json"): json.dumps(schema(), indent=1) + "\n"}


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content, "utf-8")
