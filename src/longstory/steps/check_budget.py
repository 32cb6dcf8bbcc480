"""Refuse a budget that the model cannot read."""

from pathlib import Path

from longstory.errors import LongstoryError
from longstory.files import read_json, write_json


def check_budget(output: Path, *, model: Path, budget: int) -> None:
    card = read_json(model)
    if budget > card["takes"]:
        raise LongstoryError(
            f"A budget of {budget} is past the {card['takes']} tokens that {card['name']} takes.\n"
            f"Set `budgets` to {card['takes']} or less, or choose a model with a longer input."
        )
    write_json({"budget": budget, "takes": card["takes"]}, output)
