from _job import run

from longstory.steps.aggregate import aggregate

run(aggregate, snakemake)
