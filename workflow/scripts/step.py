from pathlib import Path

from longstory.steps.job import run

run(
    **snakemake.params.job,
    log_file=Path(snakemake.log[0]),
    threads=snakemake.threads,
    gpu=bool(snakemake.resources.get("gpu")),
    stamp=snakemake.output.get("stamp"),
)
