"""Kill a run at random moments, and check that it ends with an undisturbed run's predictions.

python checks/crash.py [--kills 20] [--seed 0]
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pandas as pd
import psutil
from small_study import predictions, write_study

COMMAND = [str(Path(sys.executable).with_name("longstory")), "run", "study.yaml"]


def start(folder: Path) -> subprocess.Popen:
    with (folder / "screen.txt").open("a") as log:
        return subprocess.Popen(COMMAND, cwd=folder, stdout=log, stderr=log, start_new_session=True)


def finish(folder: Path) -> pd.DataFrame:
    if start(folder).wait():
        sys.exit((folder / "screen.txt").read_text()[-3000:])
    return predictions(folder)


def interrupt(run: subprocess.Popen, how: str) -> None:
    family = psutil.Process(run.pid).children(recursive=True)
    if how == "Ctrl-C":
        os.killpg(run.pid, signal.SIGINT)
    else:
        # Killing the scheduler alone leaves its jobs running beside those of the next run.
        for process in family[:1] if how == "kill -9 Snakemake" else family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    run.wait(timeout=300)


def moments(calm: Path, count: int, rng: random.Random) -> list[tuple[Path, float]]:
    """Spread evenly over the undisturbed run's work: each is a job's log, and the seconds since it began."""
    spans = {}
    for log in calm.glob("results/logs/**/*.log"):
        began = datetime.fromisoformat(log.read_text()[:23]).timestamp()
        spans[log.relative_to(calm)] = began, log.stat().st_mtime - began
    logs = rng.choices(sorted(spans), [max(spans[log][1], 0.01) for log in sorted(spans)], k=count)
    return sorted(((log, rng.random() * spans[log][1]) for log in logs), key=lambda at: (spans[at[0]][0], at[1]))


def strike(folder: Path, name: Path, seconds: float, how: str) -> bool:
    """False if the run ended first."""
    log, began, run = folder / name, time.time(), start(folder)
    # A job that is done already will not begin again. Then the blow falls on whatever runs.
    while run.poll() is None and not (log.exists() and (log.stat().st_mtime > began or "Done" in log.read_text())):
        time.sleep(0.05)
    try:
        if run.wait(max(seconds, began + 1 - time.time())):
            sys.exit((folder / "screen.txt").read_text()[-3000:])
    except subprocess.TimeoutExpired:
        interrupt(run, how)
        print(f"{how}, {seconds:.1f} s into {name.parts[2]}", flush=True)
        return True
    return False


def check(root: Path, kills: int, seed: int, *, neural: bool = True) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell would have runs ignore Ctrl-C
    calm, stormy = write_study(root / "calm", neural=neural), write_study(root / "stormy", neural=neural)
    expected, rng = finish(calm), random.Random(seed)
    for name, seconds in moments(calm, kills, rng):
        how = rng.choice(["kill -9 everything", "kill -9 everything", "kill -9 Snakemake", "Ctrl-C"])
        while not strike(stormy, name, seconds, how):
            pd.testing.assert_frame_equal(predictions(stormy), expected, check_exact=True)
            print("The run ended with the right predictions before the blow. Starting afresh.", flush=True)
            shutil.rmtree(stormy / "results")
            seconds /= 2
    pd.testing.assert_frame_equal(finish(stormy), expected, check_exact=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        check(Path(root), given.kills, given.seed)
    print(f"The predictions are the same after {given.kills} interruptions.")
