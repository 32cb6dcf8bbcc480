from _job import run

from longstory.steps.filter import filter

run(filter, snakemake)
