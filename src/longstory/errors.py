"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class LongstoryError(ValueError):
    """A fault that the user can mend. The message names the cause and the mend in a line or two."""


def suggest(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(given.lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    listed = [name[:40] for name in names.values()]
    return f"Choose from: {', '.join(listed[:24])}{', ...' if len(listed) > 24 else '.'}"
