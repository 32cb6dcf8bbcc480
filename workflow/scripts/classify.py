from _job import run

from longstory.steps.classify import classify

run(classify, snakemake)
