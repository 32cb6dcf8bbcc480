"""What all settings have in common."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from longstory.errors import suggest


def _usable_in_paths(name: str) -> str:
    if not (name[:1].isalnum() and len(name) <= 60 and all(c.isalnum() or c in "_-." for c in name)):
        raise ValueError(f"{name!r} cannot name a file. Use up to 60 letters, digits, '_', '-' and '.'.")
    return name


Name = Annotated[str, AfterValidator(_usable_in_paths)]


class Settings(BaseModel):
    """A block of a study file. Unknown keys are refused, with the nearest known one."""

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
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return given
