from _job import run

from longstory.steps.finish import reach

run(reach, snakemake)
