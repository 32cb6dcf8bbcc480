from _job import run

from longstory.steps.draw import draw

run(draw, snakemake)
