"""The strategies of a study, and the variants that a sweep makes of one."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from longstory.study.base import Name, Settings, Some
from longstory.study.classifier import AnyKind

SET_BY_THE_STUDY = {"budget": "budgets", "unit": "unit", "tokenizer": "classifiers"}


@dataclass(frozen=True)
class Variant:
    """One row of a ranking."""

    name: str
    parameters: dict[str, Any]
    entry: StrategyEntry
    swept: Any = None
    """The value of the swept parameter."""

    def runs(self, dataset: str, classifier: AnyKind) -> bool:
        listed = classifier.strategies is None or bool({self.name, self.entry.name} & {*classifier.strategies})
        return listed and all(dataset in (each.datasets or [dataset]) for each in (self.entry, classifier))


class StrategyEntry(Settings):
    """A built-in name, or a mapping of these keys and the strategy's own parameters."""

    model_config = ConfigDict(extra="allow")

    name: Name
    """What the results call it. By default, its kind."""
    kind: str
    """A built-in name, or the import path of your own class, such as `mine:Mine`. By default, its name."""
    sweep: Annotated[dict[str, Some[Any]], Field(max_length=1)] = Field(default={})
    """One parameter with its values, such as `{size: [200, 4000]}`. Each value runs as `NAME-VALUE`."""
    datasets: Some[str] | None = None
    """Run it on these datasets alone."""
    budgets: Some[PositiveInt] | None = None
    """Run it at these of the study's budgets alone."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        given = {"kind": given} if isinstance(given, str) else given
        if isinstance(given, dict) and (kind := given.get("kind", given.get("name"))):
            return {"kind": kind, "name": str(kind).replace(":", ".").rpartition(".")[2], **given}
        if isinstance(given, dict):
            raise ValueError("`kind` is missing. Write a strategy as {kind: text_guide, size: 200}.")
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in SET_BY_THE_STUDY.keys() & {*(self.model_extra or {}), *self.sweep}:
            raise ValueError(f"`{key}` is the same for all strategies: set the study's `{SET_BY_THE_STUDY[key]}`.")
        for key in self.model_extra or {}:
            if near := get_close_matches(key, ["sweep", "datasets", "budgets"], n=1, cutoff=0.85):
                raise ValueError(f"unknown key {key!r}. Did you mean {near[0]!r}?")
        return self

    def variants(self) -> list[Variant]:
        parameters = self.model_extra or {}
        if not self.sweep:
            return [Variant(self.name, parameters, self)]
        ((key, values),) = self.sweep.items()
        names = [self.name + "-" + re.sub(r"[^\w.]+", "-", str(value)).strip("-.") for value in values]
        if len(set(names)) < len(names) or max(map(len, names)) > 60:  # they name files
            names = [f"{self.name[:55]}-{number}" for number in range(1, len(values) + 1)]
        swept = zip(names, values, strict=True)
        return [Variant(name, {**parameters, key: value}, self, value) for name, value in swept]
