import sys
from pathlib import Path

job = dict(snakemake.params.job)
# A conda environment holds the libraries alone. Its jobs run the code that the plan took digests of.
sys.path.append(job.pop("home"))

from longstory.steps.job import run

run(
    **job,
    log_file=Path(snakemake.log[0]),
    threads=snakemake.threads,
    stamp=snakemake.output.get("stamp"),
)
