"""Hands a rule's inputs, outputs and parameters to a step of the package, each under its name."""

import os
import sys
from pathlib import Path

# A conda environment holds the libraries alone. Its jobs run the code that named their files.
sys.path.append(os.environ["LONGSTORY_HOME"])

from longstory.steps.job import Job


def run(step, snakemake):
    def paths(files):
        # What a rule merely comes `after` is none of the step's business.
        named = {name: each for name, each in files.items() if each and name != "after"}
        return {name: Path(each) if isinstance(each, str) else [*map(Path, each)] for name, each in named.items()}

    settings = dict(snakemake.params.items())
    Job(**settings.pop("job")).run(
        step, paths(snakemake.input), paths(snakemake.output), settings, Path(snakemake.log[0])
    )
