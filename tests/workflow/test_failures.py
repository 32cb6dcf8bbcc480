"""What finished is ranked, what failed is named, and earlier results are neither lost nor taken for new ones."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from reviews import reviews
from studies import ROOT, jobs, longstory, run, saved, snakemake, study

from longstory import LongstoryError
from longstory.cache import receipts
from longstory.export.refit import export

MINE = """
import os, sys, time
import numpy
from longstory import Position

class Broken(Position):
    def fit(self, X, y=None):
        return self if os.path.exists("mended") else 1 / 0

class Killed(Position):
    def fit(self, X, y=None):
        return self if os.path.exists("mended") else os.kill(os.getpid(), 9)

class Slow(Position):
    def fit(self, X, y=None):
        open("begun", "w").close()
        time.sleep(60)

class Greedy(Position):
    def fit(self, X, y=None):
        assert "torch" not in sys.modules
        assert not hasattr(numpy, "touched")
        numpy.touched = numpy.ones(self.megabytes * 2**17).sum()
        return self
    megabytes = 500

class Modest(Greedy):
    megabytes = 1
"""


@pytest.fixture(autouse=True)
def mine(here):
    Path("mine.py").write_text(MINE)


def test_what_finished_is_ranked_beside_what_failed_and_the_earlier_results_are_kept():
    results = run(study(reviews(60)), "all")
    earlier = (results / "ranking.txt").read_text()
    settings = study(strategies=["head", "middle", "mine:Broken", "mine:Killed"])
    done = longstory("run", saved(settings), check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert set(pd.read_csv(results / "scores.csv")["strategy"]) == {"head", "middle"}
    for shown in (done.stdout, done.stderr, (results / "report.html").read_text()):
        assert "ZeroDivisionError" in shown and "it was killed" in " ".join(shown.split())
    assert (results / "earlier-run/ranking.txt").read_text() == earlier
    assert export(results / "earlier-run", Path("earlier"))["studied_as"]["strategy"] == "tail"
    assert export(results, Path("model"))["studied_as"]["strategy"] in ("head", "middle")
    assert longstory("run", "study.yaml", "--", "shortened", check=False).returncode == 1

    Path("mended").touch()
    assert jobs(longstory("run", "study.yaml"))["classify"] == 2
    assert json.loads((results / "study.json").read_text())["failed"] == []
    assert not (results / "earlier-run").exists()


def test_a_diverged_training_spares_the_rest(tiny_encoder):
    diverging = {"kind": "finetune", "model": tiny_encoder, "learning_rate": 1e30, "strategies": ["head"]}
    done = longstory("run", saved(study(reviews(60), classifiers=[diverging, {"kind": "tfidf"}])), check=False)
    assert done.returncode == 1
    assert "diverged" in (ranking := Path("results/test/ranking.txt").read_text())
    assert "Use a model of words alone, reading the end," in ranking


def test_results_from_before_a_run_that_gave_none_are_whole_and_not_exported_as_its_own():
    results = run(first := study(reviews(30)), "all")
    before = {file: file.read_bytes() for file in results.glob("[!.]*.*")}
    assert "no run finished" in longstory("run", saved(study(strategies=["mine:Broken"])), check=False).stderr
    assert {file: (results / "earlier-run" / file.name).read_bytes() for file in before} == before
    with pytest.raises(LongstoryError, match="has not finished"):
        export(results, Path("model"))
    export(run(first, "all"), Path("model"))


def test_a_failed_baseline_leaves_the_others_ranked():
    settings = study(reviews(30), strategies=["mine:Broken", "tail", "middle"])
    assert "Use a model of words alone, reading the end," in longstory("run", saved(settings), check=False).stdout


@pytest.mark.parametrize("way", ["--no-hooks", "module"])
def test_errors_and_the_lock_need_no_hooks(way):
    settings = study(reviews(30), datasets=[{"name": "d", "path": "data.csv", "label": "lable"}])
    Path("Snakefile").write_text(
        f"module story:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n    config: {settings!r}\n\n"
        "use rule * from story as story_*\n"
    )
    options = [
        "--cores",
        "2",
        *(["story_all"] if way == "module" else [way, "-s", ROOT / "Snakefile", "--configfile", saved(settings)]),
    ]
    assert "Did you mean 'label'?" in snakemake(*options, check=False).stderr
    with receipts.lock():
        done = snakemake(*options, check=False)
        assert done.returncode == 1
        assert "Another run is using this folder" in done.stderr
        assert "Traceback" not in done.stderr
        assert jobs(snakemake("--dry-run", *options))


def test_ctrl_c_is_not_taken_for_lack_of_memory():
    command = [Path(sys.executable).with_name("longstory"), "run", saved(study(reviews(30), strategies=["mine:Slow"]))]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores Ctrl-C
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as running:
        signal.signal(signal.SIGINT, before)
        while not Path("begun").exists():
            assert running.poll() is None
            time.sleep(0.05)
        os.killpg(running.pid, signal.SIGINT)
        screen = running.communicate(timeout=30)[1]
    assert running.returncode
    assert "memory" not in screen and "Traceback" not in screen


def test_each_job_is_a_fresh_process_with_its_own_memory_figure():
    longstory(
        "run", saved(study(reviews(30), strategies=["mine:Greedy", "mine:Modest"])), "--cores", "1", "--", "shortened"
    )
    greedy, modest = (
        pd.read_csv(next(Path("results/logs/shorten").rglob(f"{name}*.tsv")), sep="\t").at[0, "max_rss"]
        for name in ("greedy", "modest")
    )
    assert greedy - modest == pytest.approx(500, abs=60)


def test_a_disk_that_fills_leaves_nothing_half_written_and_the_next_run_ends_well():
    Path("full.py").write_text(
        "import errno, pathlib, pyarrow.parquet as pq\nfrom longstory import Position\n\n"
        "def fail(table, path, **options):\n    pathlib.Path(path).write_bytes(b'PAR1')\n"
        "    raise OSError(errno.ENOSPC, 'No space left on device')\n\n"
        "class Full(Position):\n    def fit(self, X, y=None):\n"
        "        if not pathlib.Path('mended').exists():\n            pq.write_table = fail\n        return self\n"
    )
    settings = study(reviews(30), strategies=["head", "full:Full"])
    assert "No space left" in longstory("run", saved(settings), "--", "predictions", check=False).stderr
    assert not list(Path("results").rglob("*.draft"))
    Path("mended").touch()
    tested = pd.read_parquet(run(settings) / "predictions.parquet")
    assert tested.query("strategy == 'Full'")["p_pos"].tolist() == tested.query("strategy == 'head'")["p_pos"].tolist()
