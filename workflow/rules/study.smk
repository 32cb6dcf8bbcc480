# The study, and the names that the wildcards take. Each name ends in a digest of one part's settings and code:
#   {corpus}  a dataset, as it is read and filtered      {strategy}    a strategy at a budget
#   {folds}   a way of dealing it into folds             {encoder}     a way of making vectors
#   {model}   a pretrained model                         {classifier}  a classifier
#   {summarizer}  a model with its generation settings

import gc
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import longstory
from longstory.cache import receipts
from longstory.cache.keys import name
from longstory.cache.names import Names
from longstory.cache.receipts import CACHE, LOGS
from longstory.errors import LongstoryError
from longstory.hardware import best_precision
from longstory.study.study import load_study


@contextmanager
def no_traceback():
    try:
        yield
    except LongstoryError as error:
        sys.exit(f"Error: {error}")


# A cluster job reads this file again on another machine, and learns from these what the first one found.
FIRST = "LONGSTORY_PRECISION" not in os.environ
os.environ.setdefault("LONGSTORY_PRECISION", best_precision())
os.environ.update(LONGSTORY_HOME=str(Path(longstory.__file__).parents[1]))


envvars:
    "LONGSTORY_PRECISION",


with no_traceback():
    STUDY = load_study(config)
    NAMES = Names(STUDY, STUDY.precision.replace("auto", os.environ["LONGSTORY_PRECISION"]))
RECORD, RESULTS = NAMES.record(), receipts.RESULTS / STUDY.name
RUNS = [run["parts"] for run in NAMES.runs]
SHARDS = [f"{shard + 1}of{STUDY.shards}" for shard in range(STUDY.shards)]
for dataset in NAMES.left_out if FIRST else ():
    logger.warning(f"The dataset {dataset.name} is left out until there is a {dataset.path}.")
workflow.source_path("../scripts/_job.py")  # so that a workflow that imports this one from afar gets it too
gc.freeze()  # or Python would search the libraries for garbage, above all on leaving

# Not in a hook, which `module` and --no-hooks skip.
if LOCK := FIRST and receipts.lock():
    receipts.mend()


wildcard_constraints:
    **dict.fromkeys("corpus folds model summarizer strategy encoder classifier source seed shard".split(), "[^/]+"),


def setting(wildcard, key):
    return lambda wildcards: NAMES.parts[wildcards[wildcard]].settings[key]


def used_by(wildcard, file):
    """That file of the parts that this one uses: of each shard if it has shards, and none if it uses no such part."""

    def files(wildcards):
        names = dict(wildcards.items()) | NAMES.parts[wildcards[wildcard]].uses
        found = expand(file, **{key: value or [] for key, value in names.items()} | {"shard": SHARDS})
        return found if "{shard}" in str(file) or not found else found[0]

    return files


def data(wildcards):
    """The user's file, whose content is in the corpus's name, so that its age is no matter; or else a download."""
    with no_traceback():
        NAMES.check_files()
    file = setting("corpus", "file")(wildcards)
    return ancient(str(file)) if file else used_by("corpus", rules.download.output.archive)(wildcards)


def of_runs(file):
    """That file of each run, in the runs' order."""
    return [str(file).format_map(parts) for parts in RUNS]


def of_study(wildcard, file):
    """That file of every part that the study has for the wildcard."""
    found = [used_by(wildcard, file)(parts) for parts in RUNS]
    return list(dict.fromkeys(flatten(found)))


def first(step, files):
    """Errors come first: a job waits for these files, unless it is done. Snakemake would then do it again."""
    return lambda wildcards: [] if Path(getattr(rules, step).output[0].format(**wildcards)).exists() else files()


def stamp(step, *modules):
    """A result's name carries no digest, so a file beside it does."""
    steps = [f"longstory.steps.{step}" for step in ("check", "aggregate")]
    templates = Path(longstory.__file__).parent / "report/templates" if len(modules) > 1 else None
    return RESULTS / ".made" / step / name("", [RECORD, NAMES.runs, templates], *steps, *modules)
