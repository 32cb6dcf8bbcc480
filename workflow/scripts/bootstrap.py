from _job import run

from longstory.steps.bootstrap import bootstrap

run(bootstrap, snakemake)
