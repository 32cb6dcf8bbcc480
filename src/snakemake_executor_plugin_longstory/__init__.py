"""`--executor longstory`: runs jobs on this machine, forked from processes that have imported their libraries.

Imports take longer than most jobs do. A rule that is not Longstory's, or that runs in a conda environment or a
container, is started as any executor starts it.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.real import RealExecutor
from snakemake_interface_executor_plugins.settings import CommonSettings, ExecMode

lazy from snakemake_executor_plugin_longstory.launcher import Launcher

common_settings = CommonSettings(
    non_local_exec=False,
    implies_no_shared_fs=False,
    job_deploy_sources=False,
    auto_deploy_default_storage_provider=False,
)
MOST_JOBS = 1024  # Snakemake decides how many run at once


class Executor(RealExecutor):
    def __post_init__(self) -> None:
        self.pool = ThreadPoolExecutor(MOST_JOBS)
        self.launchers: dict[tuple[str, ...], Launcher] = {}

    @property
    def cores(self) -> str:
        return "all"

    def get_python_executable(self) -> str:
        return sys.executable

    def get_exec_mode(self) -> ExecMode:
        return ExecMode.SUBPROCESS

    def run_job(self, job: Any) -> None:
        info, launcher = SubmittedJobInfo(job), None
        own = None if job.is_group() else job.params.get("job")
        if isinstance(own, dict) and "libraries" in own and not self.workflow.deployment_settings.deployment_method:
            launcher, *_ = map(self._launcher, own["libraries"])
        self.report_job_submission(info)
        self.pool.submit(self._run, info, launcher)

    def _launcher(self, libraries: list[str]) -> Launcher:
        if (key := tuple(libraries)) not in self.launchers or self.launchers[key].lost:
            self.launchers[key] = Launcher(key)
        return self.launchers[key]

    def _run(self, info: Any, launcher: Launcher | None) -> None:
        try:
            if launcher:
                status = _fork(info.job, launcher)
            else:
                status = 0 if info.job.is_norun else subprocess.call(self.format_job_exec(info.job), shell=True)
        except Exception as error:  # or Snakemake would wait for this job for ever
            self.report_job_error(info, repr(error))
            return
        if status:
            self.report_job_error(info)
        else:
            self.report_job_success(info)

    def shutdown(self) -> None:
        self.pool.shutdown()
        for launcher in self.launchers.values():
            launcher.close()

    cancel = shutdown


def _fork(job: Any, launcher: Launcher) -> int:
    def plain(files: Any) -> dict[str, Any]:
        return {name: str(each) if isinstance(each, str) else list(map(str, each)) for name, each in files.items()}

    script, started = str(job.rule.basedir.join(job.rule.script)), time.monotonic()
    given = SimpleNamespace(
        input=plain(job.input), output=plain(job.output), params=dict(job.params.items()), log=[*map(str, job.log)]
    )
    status, megabytes, computed = launcher.run(script, {"snakemake": given})
    if status is None and job.output:  # so that it can say so, in the place of its result
        given.params["killed"] = True
        status, *_ = launcher.run(script, {"snakemake": given})
    if job.benchmark:
        seconds = time.monotonic() - started
        figures = f"{seconds:.2f}\t{timedelta(seconds=int(seconds))}\t{megabytes:.2f}\t{computed:.2f}"
        Path(job.benchmark).write_text(f"s\th:m:s\tmax_rss\tcpu_time\n{figures}\n")
    return 1 if status is None else status
