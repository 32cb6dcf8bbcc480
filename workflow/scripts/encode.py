from _job import run

from longstory.steps.encode import encode

run(encode, snakemake)
