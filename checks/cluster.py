"""Run a study locally and through the Slurm profile, cancel one job on the way, and compare the predictions."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from small_study import predictions, write_study

ROOT = Path(__file__).resolve().parents[1]
RUN = [str(Path(sys.executable).with_name("longstory")), "run", "study.yaml"]
# This Slurm has no accounting database, and there is no need to be gentle with it.
QUICKLY = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2", "--slurm-no-account"]


def queue(*options: str) -> list[list[str]]:
    command = ["squeue", "--noheader", "--format=%i|%k|%m|%l|%T", *options]
    return [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]


def on_slurm() -> None:
    threads = ",".join(f"{rule}={len(os.sched_getaffinity(0))}" for rule in ("summarize", "encode", "finetune"))
    run = subprocess.Popen(
        [*RUN, "--profile", str(ROOT / "profiles/slurm"), *QUICKLY, "--set-threads", *threads.split(",")]
    )
    cancelled = False
    while run.poll() is None:
        for job, comment, *_ in queue("--states=RUNNING"):
            if "finetune" in comment and not cancelled:
                cancelled = subprocess.call(["scancel", job]) == 0
        time.sleep(0.5)
    jobs = queue("--states=all")
    print(*("  ".join(job) for job in jobs), sep="\n")
    tunings = sorted(state for _, comment, *_, state in jobs if "finetune" in comment)
    if run.returncode or tunings != ["CANCELLED", "COMPLETED"]:
        sys.exit(f"Snakemake ended with {run.returncode}, and the fine-tuning jobs as {tunings}.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--on-slurm"]:
        sys.exit(on_slurm())
    with tempfile.TemporaryDirectory() as root:
        local, cluster = write_study(Path(root, "local")), write_study(Path(root, "cluster"))
        subprocess.run(RUN, cwd=local, check=True)
        # Models are fetched where there is a network. Inside, there is none.
        subprocess.run([*RUN, "--", "models"], cwd=cluster, check=True)
        subprocess.run(
            [ROOT / "checks/slurm.sh", sys.executable, Path(__file__).resolve(), "--on-slurm"], cwd=cluster, check=True
        )
        pd.testing.assert_frame_equal(predictions(cluster), predictions(local), check_exact=True)
        print("Slurm gave the same predictions as a local run, with one job cancelled and retried.")
