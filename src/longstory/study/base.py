"""What all settings have in common: they are typed, and a fault in one is said in a line."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from longstory.errors import LongstoryError, suggest

T = TypeVar("T")


def _usable_in_paths(name: str) -> str:
    if not (name[:1].isalnum() and len(name) <= 60 and all(c.isalnum() or c in "_-." for c in name)):
        raise ValueError(f"{name!r} cannot name a file. Use up to 60 letters, digits, '_', '-' and '.'.")
    return name


Name = Annotated[str, AfterValidator(_usable_in_paths)]
Some = Annotated[list[T], Field(min_length=1), BeforeValidator(lambda x: x if isinstance(x, list | tuple) else [x])]
"""A list that is not empty. One value will do."""


def only_keys(known: Collection[str]) -> Callable[[Any], Any]:
    """A validator that refuses a mapping's unknown key, and offers the nearest known one."""

    def refuse(given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in known:
                raise LongstoryError(f"unknown key {key!r}. {suggest(str(key), known)}")
        return given

    return refuse


class Settings(BaseModel):
    """A block of a study file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        return only_keys(cls.model_fields)(given) if cls.model_config["extra"] == "forbid" else given


_adapter = cache(TypeAdapter)


def checked[T](kind: type[T], given: Mapping[str, Any]) -> T:
    """Settings or a dataclass from a mapping, with strings such as `2e-5` converted."""
    if dataclasses.is_dataclass(kind):
        only_keys([field.name for field in dataclasses.fields(kind)])(given)
    try:
        return _adapter(kind).validate_python(given)  # type: ignore[arg-type]
    except ValidationError as error:
        raise LongstoryError(_first_fault(error, given)) from None


def _first_fault(error: ValidationError, given: Any) -> str:
    fault = error.errors()[0]
    where = ""
    for step in fault["loc"]:  # pydantic's own labels for the members of a union are passed over
        if isinstance(given, list | tuple) and isinstance(step, int):
            given, where = given[step], f"{where}[{step}]"
        elif isinstance(given, Mapping) and step in given:
            given, where = given[step], f"{where}.{step}"
    if fault["type"] == "missing":
        what = f"`{fault['loc'][-1]}` is missing. Add it."
    elif fault["type"] == "value_error":
        what = str(fault["ctx"]["error"])
    elif fault["type"] in ("model_type", "model_attributes_type"):
        what = f"should be a mapping of keys to values, such as {{name: ...}}, not {fault['input']!r:.60}."
    else:
        # Each member of a union has its own complaint about the one value.
        alike = [
            f["msg"] for f in error.errors() if f["loc"][:-1] == fault["loc"][:-1] and f["input"] is fault["input"]
        ]
        wishes = " or ".join(
            dict.fromkeys(each.removeprefix("Input should ").partition(", unable")[0] for each in alike)
        )
        what = f"{'should ' * fault['msg'].startswith('Input should')}{wishes}, not {fault['input']!r:.60}."
    return f"{where.removeprefix('.')}: {what}" if where else what
