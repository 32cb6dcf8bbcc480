"""Handing a study to Snakemake."""

import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from longstory.errors import LongstoryError

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a clone has it at its root.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def run_study(study: Path | None, options: Sequence[str]) -> int:
    """Returns Snakemake's exit status. Of an option given twice the last counts, so the user's win."""
    if study and not study.is_file():
        raise LongstoryError(f"There is no study file {study}.")
    command = [sys.executable, "-m", "snakemake"]
    command += ["--configfile", str(study.resolve())] if study else []
    command += ["--cores", "all", "--snakefile", str(WORKFLOW / "Snakefile"), *options]
    # Ctrl-C reaches Snakemake by itself, and is left to stop its jobs in good order.
    with subprocess.Popen(command) as snakemake:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return snakemake.wait()
