"""Progress as plain lines, which stay readable in a log and when jobs run side by side."""

import logging
import time

log = logging.getLogger("longstory")

SECONDS_BETWEEN_LINES = 15


def duration(seconds: float) -> str:
    """A time as people say it: 40 s, 12 min, 3.5 h."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Reports how far a long step has come. A step that ends quickly says nothing."""

    def __init__(self, what: str, total: int) -> None:
        self.what, self.total, self.done = what, total, 0
        self.started = self.reported = time.monotonic()

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self.reported >= SECONDS_BETWEEN_LINES and 0 < self.done < self.total:
            self.reported = now
            left = (now - self.started) * (self.total - self.done) / self.done
            log.info(f"{self.what}: {self.done:,} of {self.total:,}, about {duration(left)} left")
