"""Progress as plain lines, which stay readable in a log and when jobs run side by side."""

import logging
import time
from typing import Any

log = logging.getLogger("longstory")

SECONDS_BETWEEN_LINES = 15


def duration(seconds: float) -> str:
    """A time as people say it: 40 s, 12 min, 3.5 h."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def share_out(seconds: float, lengths: Any) -> Any:
    """A batch's time, shared among its texts by an array of their lengths."""
    return seconds * lengths / max(lengths.sum(), 1)


class Progress:
    """Reports how far a long step has come. A step that ends quickly says nothing."""

    def __init__(self, what: str, total: int | None, *, work: int | None = None) -> None:
        """Where items differ in size, their `work` gives a truer estimate of the time left."""
        self.work, self.worked = work or total or 0, 0
        self.what, self.total, self.done = what, total, 0
        self.started = self.reported = time.monotonic()

    def advance(self, amount: int = 1, *, work: int | None = None) -> None:
        self.done += amount
        self.worked += work or amount
        now = time.monotonic()
        if now - self.reported < SECONDS_BETWEEN_LINES:
            return
        self.reported = now
        if self.total is None:
            log.info(f"{self.what}: {self.done:,}")
        elif 0 < self.done < self.total:
            left = (now - self.started) * (self.work - self.worked) / self.worked
            log.info(f"{self.what}: {self.done:,} of {self.total:,}, about {duration(left)} left")
