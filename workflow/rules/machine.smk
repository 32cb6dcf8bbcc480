# What jobs ask of the machine or the cluster.

import os
import sys
from math import ceil

import psutil
from joblib import cpu_count

from longstory.hardware import gpus
from longstory.plan import requests
from longstory.plan.plan import PRECISION_VARIABLE

os.environ[PRECISION_VARIABLE] = plan.precision


envvars:
    PRECISION_VARIABLE,


# On one machine, jobs share the cores and GPUs that are really there: `--cores 8` on two is no slower than
# `--cores 2`, and neural jobs take turns whether or not `--resources gpu=N` is given.
CORES = min(workflow.resource_settings.cores or sys.maxsize, cpu_count())
GPUS = max(1, min(len(gpus()), getattr(workflow.global_resources.get("gpu"), "value", None) or sys.maxsize))
AT_ONCE = GPUS * plan.study.jobs_per_gpu if gpus() else 1
# A job that has its turn takes a seat. One on a cluster node may take any GPU that it sees.
SEATS = gpus()[:GPUS] * plan.study.jobs_per_gpu if AT_ONCE > GPUS and not workflow.remote_exec else gpus()
CORES_FOR_A_GPU = 4
NEURAL_CORES = max(1, min(CORES_FOR_A_GPU, CORES // AT_ONCE)) if gpus() else CORES
workflow.register_resource("real_cores", CORES)
workflow.register_resource("real_gpus", AT_ONCE)


def here(amount):
    """Of this machine. A job on a cluster takes none."""
    return lambda wildcards: amount if workflow.local_exec else 0


def share(rule):
    """One core; or, of a job that needs much of the memory, as great a share of the cores."""

    def cores(wildcards):
        memory = requests.least_memory_mb(step(rule, wildcards)) * 1e6 / psutil.virtual_memory().total
        return min(max(ceil(CORES * memory), 1), CORES) if workflow.local_exec else 0

    return cores


def whole_gpus(wildcards):
    """Jobs that share a GPU are counted by their seats alone."""
    return 0 if workflow.local_exec and AT_ONCE > GPUS else 1


def neural_threads(wildcards):
    return NEURAL_CORES if workflow.local_exec else CORES_FOR_A_GPU


def stop_polling():
    """To limit submissions, Snakemake reweighs all waiting jobs many times a second. On one machine that costs
    a tenth of a core and limits nothing."""
    if workflow.local_exec and workflow.scheduler:
        workflow.scheduler.job_rate_limiter = None


def memory(rule):
    return lambda wildcards, attempt: requests.memory_mb(step(rule, wildcards), attempt)


def minutes(rule):
    return lambda wildcards, attempt: requests.minutes(step(rule, wildcards), attempt)
