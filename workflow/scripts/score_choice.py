from _job import run

from longstory.steps.score_choice import score_choice

run(score_choice, snakemake)
