"""What jobs ask of the machine or the cluster."""

import os
import sys
from pathlib import Path

from joblib import cpu_count

import longstory
from longstory.hardware import gpus
from longstory.plan import requests
from longstory.plan.plan import PRECISION_VARIABLE

os.environ[PRECISION_VARIABLE] = plan.precision


envvars:
    PRECISION_VARIABLE,


if workflow.resource_settings.nodes or workflow.remote_exec:
    NEURAL_CORES = 4
else:
    # Jobs share the cores that are really there, so `--cores 8` on two is no slower than `--cores 2`.
    cores = min(workflow.resource_settings.cores or sys.maxsize, cpu_count())
    given = workflow.global_resources.get("gpu")
    at_once = max(1, min(len(gpus()), getattr(given, "value", None) or sys.maxsize))
    workflow.register_resource("real_cores", cores)
    workflow.register_resource("gpu", at_once)
    NEURAL_CORES = max(1, min(4, cores // at_once)) if gpus() else cores


def memory(rule):
    return lambda wildcards, attempt: requests.memory_mb(step(rule, wildcards), attempt)


def minutes(rule):
    return lambda wildcards, attempt: requests.minutes(step(rule, wildcards), attempt)


def lend_the_package():
    """A conda environment holds the libraries alone. Its jobs run the code that the plan took digests of."""
    link = Path(".snakemake", "package", "longstory").absolute()
    package = Path(longstory.__file__).resolve().parent
    if link.resolve() != package:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(package)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(link.parent), os.environ.get("PYTHONPATH")]))


if workflow.deployment_settings.deployment_method:
    lend_the_package()
