# On one Linux machine, jobs are forked from two processes that hold their libraries: one with torch, one without.
# On a cluster, or in a conda environment or container, Snakemake starts the same script afresh.

import atexit
import sys
from contextlib import nullcontext
from inspect import signature
from types import SimpleNamespace

from snakemake.benchmark import benchmarked

from longstory.hardware import gpus

SCRIPT = str(workflow.source_path("../scripts/step.py"))
# What each rule imports beyond its step's module.
BERT = "transformers.models.bert.modeling_bert"
WITH_TORCH = {
    "fetch_model": [BERT],
    "fetch_summarizer": [BERT],
    "summarize": ["longstory.neural.generate", BERT],
    "encode": ["longstory.neural.encode", BERT],
    "finetune": ["longstory.classify.finetune", BERT],
}
WITHOUT = {"rank_words": ["xgboost"], "classify": ["longstory.classify.embed", "xgboost"]}


def fork_jobs():
    if not workflow.local_exec or workflow.deployment_settings.deployment_method or sys.platform != "linux":
        return
    from longstory.steps.launcher import Launcher

    due = {job.rule for job in workflow.dag.needrun_jobs() if job.rule.script and plan.of(job.rule.name)}
    neural = {rule for rule in due if rule.name in WITH_TORCH}
    # CUDA does not survive a fork, and a library may start it on import.
    for group in filter(None, [due - neural, not gpus() and neural]):
        modules = {"longstory.steps.job", *(f"longstory.steps.{plan.of(rule.name)[0].function}" for rule in group)}
        modules.update(*((WITH_TORCH | WITHOUT).get(rule.name, []) for rule in group))
        launcher = Launcher(sorted(modules))
        atexit.register(launcher.close)
        for each in group:
            each.run_func = forked(each.run_func, launcher)


def forked(afresh, launcher):
    def run(*arguments):
        if launcher.lost:
            return afresh(*arguments)
        job = SimpleNamespace(**signature(afresh).bind(*arguments).arguments)
        given = SimpleNamespace(
            params=SimpleNamespace(job=job.params.job),
            log=list(map(str, job.log)),
            output={name: str(path) for name, path in job.output.items()},
            threads=job.threads,
        )
        record = job.bench_record
        peak = launcher.run(
            SCRIPT, {"snakemake": given}, lambda pid: benchmarked(pid, record) if record else nullcontext()
        )
        if record:
            record.max_rss = peak  # sampling misses it

    return run
