from _job import run

from longstory.corpus.download import download

run(download, snakemake)
