"""Handing a study to Snakemake."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from longstory.errors import LongstoryError

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a clone has it at its root.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def find_study(arguments: Sequence[str]) -> tuple[Path | None, list[str]]:
    """The study file, wherever it stands, and the other arguments."""
    for place, argument in enumerate(arguments):
        another_options = place > 0 and arguments[place - 1].endswith(("profile", "configfile", "configfiles"))
        if argument.lower().endswith((".yaml", ".yml")) and "=" not in argument and not another_options:
            return Path(argument), [*arguments[:place], *arguments[place + 1 :]]
    return None, list(arguments)


def run_study(study: Path | None, options: Sequence[str], *, seconds: float | None = None) -> int:
    """Snakemake's exit status; it is killed after `seconds`. Of an option given twice, the user's counts."""
    command = [sys.executable, "-P", "-m", "snakemake"]
    if study:
        _check_syntax(study)
        command += ["--configfile", str(study.resolve())]
    elsewhere = (
        any(re.match(r"--?(profile|executor|e$)", option) for option in options) or "SNAKEMAKE_PROFILE" in os.environ
    )
    if sys.platform == "linux" and not elsewhere:
        command += ["--executor", "longstory"]
    command += ["--cores", "all", "--snakefile", str(WORKFLOW / "Snakefile"), *options]
    with psutil.Popen(command) as snakemake:
        try:
            return snakemake.wait(None if seconds is None else max(seconds, 0))
        except psutil.TimeoutExpired:  # which loses no more than a power cut would
            for process in (family := [snakemake, *snakemake.children(recursive=True)]):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(family, 5)
            return 1
        except KeyboardInterrupt:  # it reached Snakemake too, which is left to stop its jobs in good order
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            snakemake.wait()
            raise


def _check_syntax(study: Path) -> None:
    """Snakemake would not say where the fault is."""
    if not study.is_file():
        raise LongstoryError(f"There is no study file {study}.")
    try:
        settings = yaml.safe_load(study.read_text("utf-8"))
    except UnicodeDecodeError:
        raise LongstoryError(f"{study} is not UTF-8. Save it as that.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise LongstoryError(f"{study} is not valid YAML at line {line}: {error.problem}.") from None
    if not isinstance(settings, dict):
        raise LongstoryError(f"{study} holds no settings. It needs name, datasets, strategies and classifiers.")
