"""Kill a run at random moments, and check that it ends with an undisturbed run's predictions.

python checks/crash.py [--kills 20] [--seed 0]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from small_study import predictions, write_study

COMMAND = [str(Path(sys.executable).with_name("longstory")), "run", "study.yaml"]


def start(folder: Path) -> subprocess.Popen:
    log = (folder / "screen.txt").open("a")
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


def survives(root: Path, kills: int, seed: int, *, neural: bool = True) -> int:
    """Returns how many times a run was really interrupted."""
    calm, stormy = write_study(root / "calm", neural=neural), write_study(root / "stormy", neural=neural)
    started = time.monotonic()
    expected = finish(calm)
    span = 1 + 2 * (time.monotonic() - started) / kills
    rng, struck = random.Random(seed), 0
    for _ in range(kills):
        run, wait = start(stormy), rng.uniform(1, span + 1)
        how = rng.choice(["kill -9 everything", "kill -9 everything", "kill -9 Snakemake", "Ctrl-C"])
        try:
            if run.wait(wait):
                sys.exit((stormy / "screen.txt").read_text()[-3000:])
        except subprocess.TimeoutExpired:
            interrupt(run, how)
            struck += 1
            print(
                f"{how} after {wait:.1f} s, with {len(list(stormy.glob('results/cache/*/*')))} entries cached",
                flush=True,
            )
    pd.testing.assert_frame_equal(finish(stormy), expected, check_exact=True)
    return struck


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        print(f"The predictions are the same after {survives(Path(root), given.kills, given.seed)} interruptions.")
