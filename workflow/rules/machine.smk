# What jobs ask of the machine or the cluster.

import os
import sys

from joblib import cpu_count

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
