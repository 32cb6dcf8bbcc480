"""Steps, their files, and what waits for what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from longstory.plan.fingerprint import checksum, code_digest, digest

RESULTS = Path("results")
CACHE = RESULTS / "cache"
LOGS = RESULTS / "logs"

# What follows a step's key in the name of its file. Some keep further files in a folder of their own.
ENDINGS = {
    "download": "/archive.json",
    "filter": "/kept.parquet",
    "fetch_model": "/model.json",
    "count_words": "/bag.safetensors",
    **dict.fromkeys(["check_budget", "fetch_summarizer", "summarize", "encode"], ".json"),
}


def cached(rule: str, key: str = "{key}") -> str:
    """The file that a rule makes. By default, its pattern."""
    return f"{CACHE}/{rule}/{key}{ENDINGS.get(rule, '.parquet')}"


@dataclass(frozen=True)
class Content:
    """A user's file or folder. What it holds matters, and where it lies does not."""

    given: str

    @property
    def path(self) -> Path:
        return Path(self.given).expanduser()

    @property
    def checksum(self) -> str | None:
        return checksum(self.path)


@dataclass(eq=False)
class Step:
    """One job. Its key is a readable label and a digest of its arguments and its code.

    A file with that key is therefore right for as long as it exists, whichever study made it.
    """

    rule: str
    function: str
    key: str
    title: str
    output: Path
    given: dict[str, Any]
    after: list[Step] = field(default_factory=list)
    """Steps that must end first but have no bearing on the result, such as checks."""

    @property
    def arguments(self) -> dict[str, Any]:
        return {"output": self.output, **_resolve(self.given)}

    def needs(self) -> list[Step]:
        inputs = [leaf for leaf in leaves(self.given) if isinstance(leaf, Step)]
        # A finished step does not wait: Snakemake would run it again after anything that it waited for.
        waits = [step for step in self.after if step.output.exists() or not self.output.exists()]
        return list(dict.fromkeys(inputs + waits))


class Graph:
    """All the steps of a study. Two that would do the same are one."""

    def __init__(self) -> None:
        self.steps: dict[tuple[str, str], Step] = {}

    def add(
        self,
        rule: str,
        label: str,
        title: str,
        given: dict[str, Any],
        *,
        function: str | None = None,
        code: Sequence[str] = (),
        also: Any = None,
        store: str | None = None,
        output: Path | None = None,
    ) -> Step:
        """`code` names modules that the step loads by name; `also` is whatever else its result depends on."""
        function = function or rule
        key = name(label, [given, also], f"longstory.steps.{function}", *code)
        key = f"{store}/{key}" if store else key
        step = Step(rule, function, key, title, output or Path(cached(rule, key)), given)
        return self.steps.setdefault((rule, key), step)

    def of(self, *rules: str) -> list[Step]:
        return [step for step in self.steps.values() if step.rule in rules]


def name(label: str, depends_on: Any, *modules: str) -> str:
    readable = re.sub(r"[^a-z0-9_]+", "-", label.lower()).strip("-")[-60:]
    return f"{readable}-{digest([_identity(depends_on), code_digest(*modules)])}".lstrip("-")


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value


def _identity(value: Any) -> Any:
    match value:
        case Step():
            return value.key
        case Content():
            return [value.path.suffixes, value.checksum]
        case dict():
            return {str(key): _identity(each) for key, each in value.items()}
        case list() | tuple():
            return [_identity(each) for each in value]
        case float() if value.is_integer():
            return int(value)
        case set() | frozenset():
            return sorted(map(repr, value))
    return value if isinstance(value, str | int | float | None) else str(value)


def _resolve(value: Any) -> Any:
    match value:
        case Step():
            return value.output
        case Content():
            return value.path
        case dict():
            return {key: _resolve(each) for key, each in value.items()}
        case list():
            return [_resolve(each) for each in value]
    return value
