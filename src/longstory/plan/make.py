"""Making a step's file in this process, for callers that need one chain of steps and no scheduler."""

from pathlib import Path

from longstory.plan.graph import CACHE, Step
from longstory.progress import log
from longstory.steps.job import call


def make(step: Step) -> Path:
    """A cached file that exists is right. A result's name does not vouch for it, so it is made anew."""
    if not (step.output.is_relative_to(CACHE) and step.output.exists()):
        for needed in step.needs():
            make(needed)
        log.info(step.title)
        call(step.function, step.arguments)
    return step.output
