from _job import run

from longstory.steps.check import check

run(check, snakemake)
