# What jobs ask of the machine or the cluster.

from math import ceil

import psutil
from joblib import cpu_count

from longstory.hardware import check_gpus, gpus
from longstory.steps.requests import NEURAL, Load

CORES_FOR_A_GPU = 4
STEPS = [f"longstory.steps.{step}" for step in ("job", "shorten", "encode", "classify")]
LIGHT = [*STEPS, "longstory.classify.tfidf", "sklearn.linear_model", "xgboost"]
TORCH = [*STEPS, "longstory.steps.fetch_model", "longstory.neural.encode", "transformers.models.bert.modeling_bert"]
if gpus() or not any(parts["model"] or parts["writer"] for parts in RUNS):  # CUDA does not survive a fork
    TORCH = LIGHT
LIBRARIES = dict.fromkeys([*NEURAL, "fetch_model"], [TORCH]) | {"filter": [LIGHT, TORCH]}
MAY_FAIL = ("summarize", "shorten", "encode", "classify", "finetune")


def executing(quality):
    return bool(workflow.executor_plugin and getattr(workflow.executor_plugin.common_settings, quality))


def here():
    """Whether this process hands out this machine's cores."""
    return FIRST and executing("local_exec") and not executing("dryrun_exec")


def core():
    """How many of Snakemake's cores stand for a real one: `--cores 8` on two is no slower than `--cores 2`."""
    return max(workflow.cores // cpu_count(), 1) if here() else 1


def seats():
    """A neural job takes one of these for as long as it runs."""
    allowed = getattr(workflow.global_resources.get("gpu"), "value", None)
    return gpus()[:allowed] * STUDY.jobs_per_gpu if STUDY.jobs_per_gpu > 1 else gpus()


def gpu(wildcards):
    """Jobs that share a GPU are counted by their seats alone."""
    return int(STUDY.jobs_per_gpu == 1 or executing("non_local_exec"))


def cores(step):
    def count(wildcards, input):
        if not here():
            return CORES_FOR_A_GPU if step in NEURAL else 1
        real = min(workflow.cores, cpu_count())
        if step in NEURAL:
            return core() * max(1, min(CORES_FOR_A_GPU, real // len(seats()))) if gpus() else workflow.cores
        # The hungriest jobs hold eight times their text. They take as great a share of the cores, and so take turns.
        memory = 8e6 * Load.of(input, step).text / psutil.virtual_memory().total
        return core() * min(max(ceil(real * memory), 1), real)

    return count


def memory(step):
    return lambda wildcards, input, attempt: Load.of(input, step).memory_mb(step, attempt)


def minutes(step):
    return lambda wildcards, input, attempt: Load.of(input, step).minutes(
        step, attempt, STUDY.shards if "shard" in wildcards.keys() else 1
    )


def job(step, title):
    """How the package is to run a job. In the title, a wildcard stands for what the study calls that part."""

    def describe(wildcards, threads):
        if FIRST and not LOCK and workflow.executor_plugin and not executing("dryrun_exec"):
            sys.exit(f"Error: {receipts.BUSY}")
        if step in NEURAL and here():
            with no_traceback():
                check_gpus()
        titles = {key: NAMES.parts[value].title if value in NAMES.parts else value for key, value in wildcards.items()}
        return {
            "title": title.format_map(titles).removesuffix(", shard 1of1"),
            "study": RESULTS,
            "threads": min(max(threads // core(), 1), cpu_count()) if step in NEURAL else 1,
            "seats": seats() if step in NEURAL else [],
            "libraries": LIBRARIES.get(step, [LIGHT]),
            "on_cluster": not FIRST,
            "failing": "is_ranked_around" if step in MAY_FAIL else "stops",
        }

    return describe
