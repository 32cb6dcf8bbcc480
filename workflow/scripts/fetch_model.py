from _job import run

from longstory.steps.fetch_model import fetch_model

run(fetch_model, snakemake)
