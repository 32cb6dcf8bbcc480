from _job import run

from longstory.steps.finish import finish

run(finish, snakemake)
