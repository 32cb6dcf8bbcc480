from _job import run

from longstory.steps.summarize import summarize

run(summarize, snakemake)
