from _job import run

from longstory.steps.shorten import shorten

run(shorten, snakemake)
