"""Running one step as a job: its threads, its GPU, its log and its errors."""

import logging
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock
from threadpoolctl import threadpool_limits

from longstory.errors import LongstoryError
from longstory.files import remove
from longstory.hardware import a_gpu, threads_at
from longstory.progress import log


def call(function: str, arguments: Mapping[str, Any]) -> None:
    resolve_name(f"longstory.steps.{function}:{function}")(**arguments)


def run(
    function: str,
    title: str,
    arguments: Mapping[str, Any],
    *,
    log_file: Path,
    threads: int = 1,
    seats: Sequence[str] = (),
    stamp: str | None = None,
) -> None:
    """A failure ends the job with its traceback in the log, and its cause beside it in an .error file.

    It takes one of the GPU `seats`. A `stamp` is made last, and alone in its folder: it says which plan the step's
    files now follow.
    """
    os.environ.update(threads_at(threads))
    threadpool_limits(threads)
    if torch := sys.modules.get("torch"):  # imported before the variables were set
        torch.set_num_threads(threads)
    try:
        with ExitStack() as held:
            # A job can outlive a killed Snakemake. Its successor waits for it.
            held.enter_context(FileLock(log_file.with_suffix(".lock")))
            _log_to(log_file, title)
            held.enter_context(a_gpu(seats, log_file.parents[1] / "gpus"))
            if stamp:
                remove(Path(stamp).parent)
            call(function, arguments)
            if stamp:
                Path(stamp).parent.mkdir(parents=True)
                Path(stamp).touch()
            log.debug("Done")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        log.debug("Failed", exc_info=True)
        expected = isinstance(error, LongstoryError | OSError)
        cause = f"{title}: {error}" if expected else f"{title}: {error!r:.300}\nThe traceback is in {log_file}."
        try:
            log_file.with_suffix(".error").write_text(cause, "utf-8")
        except OSError:  # the disk is full
            print(f"Error: {cause}", file=sys.stderr)
        sys.exit(1)


def _log_to(log_file: Path, title: str) -> None:
    file = logging.FileHandler(log_file, "w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    screen = logging.StreamHandler()
    screen.setFormatter(logging.Formatter("  %(title)s: %(message)s", defaults={"title": title}))
    screen.setLevel(logging.INFO)
    log.handlers, log.propagate, logging.raiseExceptions = [file, screen], False, False
    log.setLevel(logging.DEBUG)
    log.debug(title)
