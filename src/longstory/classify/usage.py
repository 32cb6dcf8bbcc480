"""How a run uses its model: as the makers say, but for what the study sets itself."""

from dataclasses import replace
from math import ceil
from typing import Any

from longstory.neural.recipe import Recipe


def recipe_for(card: dict[str, Any], own: dict[str, Any], budget: int | None = None, unit: str = "words") -> Recipe:
    """`card` is what fetching the model found out, and `own` holds the classifier's settings."""
    recipe = replace(Recipe(**card.get("recipe", {})), int8=own.get("int8", False))
    if own.get("pooling") and [own["pooling"]] != list(recipe.pooling):  # the modules were trained for the other
        recipe = replace(recipe, pooling=[own["pooling"]], modules=[])
    if own.get("prompt") is not None:
        recipe = replace(recipe, prompt=own["prompt"])
    if passage := own.get("passage_tokens"):  # the lower half of the layers adds nothing to a blend
        layers = sorted({ceil(card["layers"] * sixths / 6) for sixths in (3, 4, 5, 6)})
        recipe = replace(recipe, pooling=["mean"], modules=[], layers=layers)
        budget = budget if budget and budget < 1.5 * passage else None  # a longer text is read in several
    if own.get("max_tokens"):
        return replace(recipe, limit=own["max_tokens"])
    # Tokens that the budget lets through are read. A prompt has at most a token for each character.
    if budget and recipe.limit and unit == "tokens":
        return replace(recipe, limit=max(recipe.limit, budget + card.get("specials", 0) + len(recipe.prompt)))
    return replace(recipe, limit=None) if budget and recipe.limit and budget > recipe.limit else recipe
