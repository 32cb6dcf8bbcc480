from _job import run

from longstory.steps.split import split

run(split, snakemake)
