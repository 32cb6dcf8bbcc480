from _job import run

from longstory.steps.tokenize import tokenize

run(tokenize, snakemake)
