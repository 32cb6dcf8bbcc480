"""Running one step as a job: its threads, its GPU, its log, its receipt and its errors."""

import hashlib
import logging
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from threadpoolctl import threadpool_limits

from longstory.cache.keys import checksum, code_digest, digest
from longstory.cache.receipts import CACHE, LOGS, STARTED, Receipt, failures
from longstory.errors import LongstoryError
from longstory.files import remove
from longstory.hardware import a_gpu, threads_at
from longstory.progress import log
from longstory.report.folder import mark_unfinished

type Files = dict[str, Any]
"""By name, a path or a list of paths."""


@dataclass(frozen=True)
class Job:
    title: str
    study: Path
    """The results folder of the study that asks."""
    threads: int
    seats: Sequence[str]
    """The GPUs of which it takes one."""
    libraries: Sequence[Sequence[str]]
    """What an executor may import ahead of it, and then ahead of later jobs."""
    on_cluster: bool
    failing: Literal["stops", "is_ranked_around"]
    """With the latter, it leaves empty outputs and its cause in the receipt, and so do such jobs that follow it."""

    def run(
        self, step: Callable[..., Any], inputs: Files, outputs: Files, settings: dict[str, Any], log_file: Path
    ) -> None:
        """A failure ends it with the traceback in its log, and the cause beside that in an .error file."""
        os.environ.update(threads_at(self.threads))
        threadpool_limits(self.threads)
        if torch := sys.modules.get("torch"):  # imported before the variables were set
            torch.set_num_threads(self.threads)
        try:
            with FileLock(log_file.with_suffix(".lock")):  # a job can outlive a killed run, and its successor waits
                _log_to(log_file, self.title)
                if outputs:
                    self._make(step, inputs, outputs, settings, log_file)
                else:
                    step(**inputs, **settings)
                log.debug("Done")
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception as error:
            cause = self._cause(error, log_file)
            try:
                log_file.with_suffix(".error").write_text(cause, "utf-8")
            except OSError:  # the disk is full
                print(f"Error: {cause}", file=sys.stderr)
            sys.exit(1)

    def _make(
        self, step: Callable[..., Any], inputs: Files, outputs: Files, settings: dict[str, Any], log_file: Path
    ) -> None:
        made, killed = list(outputs.values()), settings.pop("killed", False)
        folder, read = made[-1].parent, [file for each in inputs.values() for file in _listed(each)]
        cached, code = folder.is_relative_to(CACHE), code_digest(step.__module__, *settings.pop("code", ()))
        contents = {name: [*map(_content, _listed(each))] for name, each in inputs.items()} if cached else {}
        sources = list(dict.fromkeys(str(file.parent) for file in read if file.is_relative_to(CACHE.parent)))
        receipt = Receipt(digest([code, settings, contents]), sources, digest(repr(self)), failures=failures(read))
        receipt.forced, reusable = _is_forced(receipt, folder), cached and bool(sources)
        mark_unfinished(self.study)
        with (self.study / STARTED).open("a") as started:
            print(folder, file=started)
        if not cached:  # a stamp, alone in its folder, says which study the results now follow
            remove(folder)
        receipt.write(folder)
        if "work" in signature(step).parameters:
            settings["work"] = folder / f"work-{receipt.key}"
        used: list[Path] = []
        try:
            if killed:
                raise LongstoryError("it was killed, as for lack of memory.")
            if not (cached and receipt.failures) and (receipt.forced or not reusable or not receipt.reuse(made)):
                with a_gpu(self.seats, LOGS / "gpus"):
                    used = step(**inputs, **outputs, **settings) or []
                if reusable and not used:  # a step that fills a store has its work kept there
                    receipt.keep(made)
        except Exception as error:
            # A scheduler may well have better luck on another node, or with more memory.
            if self.failing == "stops" or (self.on_cluster and isinstance(error, OSError | MemoryError)):
                raise
            receipt.failures = [self._cause(error, log_file)]
            print(f"Failed: {receipt.failures[0]}", file=sys.stderr)
        for output in made:
            output.touch()
        receipt.write(folder, made + used)
        for work in [] if receipt.failures else folder.glob("work-*"):
            remove(work)

    def _cause(self, error: Exception, log_file: Path) -> str:
        log.debug("Failed", exc_info=True)
        said = (
            str(error)
            if isinstance(error, LongstoryError | OSError)
            else f"{error!r:.300}\nThe traceback is in {log_file}."
        )
        return f"{self.title}: {said}" if self.title else said


def _listed(files: Path | list[Path]) -> list[Path]:
    return files if isinstance(files, list) else [files]


def _content(file: Path) -> str | None:
    """The footer of a Parquet file of ours holds timings, which differ from run to run, so its rows alone count."""
    if file.suffix != ".parquet" or not file.is_relative_to(CACHE) or not file.stat().st_size:
        return checksum(file)
    data = memoryview(file.read_bytes())
    return hashlib.sha256(data[: -8 - int.from_bytes(data[-8:-4], "little")]).hexdigest()


def _is_forced(receipt: Receipt, folder: Path) -> bool:
    """A finished job that is asked for again, though nothing before it ran but by force, is to be done afresh."""
    last = Receipt.of(folder)
    if last is None or (last.key, last.asked) != (receipt.key, receipt.asked) or not last.ended:
        return False
    earlier = filter(None, (Receipt.of(Path(source)) for source in receipt.inputs))
    return all(each.forced for each in earlier if each.ended > last.ended)


def _log_to(log_file: Path, title: str) -> None:
    file = logging.FileHandler(log_file, "w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    screen = logging.StreamHandler()
    screen.setFormatter(logging.Formatter("  %(title)s: %(message)s", defaults={"title": title}))
    screen.setLevel(logging.INFO)
    log.handlers, log.propagate, logging.raiseExceptions = [file, screen], False, False
    log.setLevel(logging.DEBUG)
    log.debug(title)
