# The study's plan, and how a rule finds its job in it.

import gc
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import longstory
from longstory.errors import LongstoryError
from longstory.plan import cache as shared_cache
from longstory.plan import requests
from longstory.plan.graph import CACHE, LOGS, cached
from longstory.plan.plan import Plan
from longstory.study.study import load_study

STAGES = {
    "folds": ["split"],
    "models": ["fetch_model", "fetch_summarizer"],
    "summaries": ["summarize"],
    "shortened": ["shorten"],
    "vectors": ["encode"],
    "predictions": ["aggregate"],
    "scores": ["bootstrap"],
}


@contextmanager
def no_traceback():
    try:
        yield
    except LongstoryError as error:
        sys.exit(f"Error: {error}")


with no_traceback():
    plan = Plan(load_study(config))
gc.freeze()  # or Python would search the libraries for garbage, above all on leaving

RESULTS = plan.folder
HOME = str(Path(longstory.__file__).parents[1])


def step(rule, wildcards):
    return plan.steps[rule, wildcards.key] if wildcards.keys() else plan.of(rule)[0]


def stamp(rule):
    """A result's name carries no digest, so an empty file beside it does."""
    return RESULTS / ".made" / rule / plan.of(rule)[0].key


def files_of(steps):
    """A cached file's name vouches for its content, so its age is no reason to run again.

    Forcing is another matter: Snakemake goes no further than the last forced job if an ancient file follows.
    """
    asked = workflow.dag_settings
    forcing = asked.forcerun or asked.forceall or asked.force_incomplete
    mark = str if forcing else ancient
    return [mark(str(s.output)) if s.output.is_relative_to(CACHE) else stamp(s.rule) for s in steps]


def needs(rule):
    return lambda wildcards: files_of(step(rule, wildcards).needs())


def job(rule):
    def describe(wildcards):
        found = step(rule, wildcards)
        where = {"home": HOME, "seats": SEATS if rule in requests.NEURAL else []}
        return {"function": found.function, "title": found.title, "arguments": found.arguments, **where}

    return describe


def outputs_of(*stages):
    def files(wildcards):
        with no_traceback():
            plan.check_files()
        return files_of(plan.of(*stages))

    return files


def whole_study(wildcards):
    for dataset in plan.left_out:
        logger.warning(f"The dataset {dataset.name} is left out until there is a {dataset.path}.")
    return [
        *outputs_of("draw")(wildcards),
        *rules.aggregate.output,
        *rules.bootstrap.output,
        *rules.draw.output,
    ]


def begin():
    global run_lock
    with no_traceback():
        run_lock = shared_cache.lock()
    with suppress(LongstoryError):  # figures are redrawn without the corpus, and then the keys are not the study's
        plan.check_files()
        shared_cache.claim(plan, RESULTS)
    for cause in LOGS.rglob("*.error"):
        cause.unlink()
