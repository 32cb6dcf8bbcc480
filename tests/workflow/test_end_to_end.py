"""The real commands, through Snakemake, from a folder of the user's."""

import json
import os
import re
import shutil
import subprocess
import sys
from base64 import urlsafe_b64encode
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from reviews import reviews
from sklearn.metrics import matthews_corrcoef
from studies import ROOT, longstory, saved, study

from longstory.plan import cache


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_encoder, tiny_summarizer):
    folder = tmp_path_factory.mktemp("a folder {with} $pace")
    summary = {"name": "abstractive", "model": tiny_summarizer, "generation": {"max_length": 8}}
    classifiers = [
        {"name": "frozen", "kind": "embed", "model": tiny_encoder},
        {"name": "tuned", "kind": "finetune", "model": tiny_encoder, "epochs": 1, "strategies": ["head"]},
    ]
    with chdir(folder):
        settings = study(reviews(90, cues=8), strategies=["head", "text_guide", summary], classifiers=classifiers)
        done = longstory("run", saved(settings), "--cores", "8", "--resources", "gpu=1")
    return folder, settings, done


@pytest.fixture
def copy(finished, here):
    """The finished study's folder, moved, with every file's age lost."""
    for name in ("results", "data.csv", "study.yaml"):
        shutil.copytree(finished[0] / name, name) if name == "results" else shutil.copy(finished[0] / name, name)
    for path in Path("results/cache").rglob("*"):
        os.utime(path)
    return finished[1]


def jobs(done):
    table = (done.stdout + done.stderr).partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE)}


def test_a_study_writes_its_results_and_ends_with_the_ranking(finished):
    folder, _, done = finished
    results = folder / "results/test"
    tested, scores = pd.read_parquet(results / "predictions.parquet"), pd.read_csv(results / "scores.csv")
    assert len(tested) == 90 * 4
    assert tested["budget"].isna().equals(tested["strategy"] == "abstractive")
    for (classifier, strategy), rows in tested.groupby(["classifier", "strategy"]):
        (value,) = scores.query(f"classifier == '{classifier}' and strategy == '{strategy}' and metric == 'mcc'")[
            "value"
        ]
        assert value == pytest.approx(matthews_corrcoef(rows["label"], rows["predicted"]))
    assert pd.read_csv(results / "comparisons.csv").set_index("strategy").at["text_guide", "verdict"] == "better"
    assert (pd.read_csv(results / "costs.csv")[["shorten_seconds", "train_seconds", "predict_seconds"]] > 0).all(
        axis=None
    )
    assert json.loads((results / "study.json").read_text())["format"] == 1
    assert {"ranking-data.svg", "differences-data.png", "lengths-data.png"} <= {
        path.name for path in (results / "figures").iterdir()
    }
    assert re.search(r"text_guide .* better", done.stdout)
    assert "results/test/report.html" in done.stdout


def test_a_second_run_does_nothing_even_after_a_move(copy):
    done = longstory("run", "study.yaml")
    assert "Nothing to be done" in done.stderr
    assert "text_guide" in done.stdout


def test_one_more_strategy_runs_its_own_jobs_and_the_summaries(copy):
    summaries = {"aggregate": 1, "bootstrap": 1, "draw": 1, "all": 1}
    done = longstory("run", saved(copy | {"strategies": [*copy["strategies"], "tail"]}))
    assert jobs(done) == {"shorten": 1, "encode": 1, "classify": 1} | summaries
    assert "encoded 90 texts" in done.stderr
    assert jobs(longstory("run", saved(copy), "--dry-run")) == summaries


def test_a_run_killed_between_a_jobs_end_and_its_bookkeeping_goes_on_to_the_end(copy):
    (done,) = Path("results/cache/filter").glob("*/kept.parquet")
    Path(".snakemake/incomplete").mkdir(parents=True)
    Path(".snakemake/incomplete", urlsafe_b64encode(bytes(done)).decode()).write_text('{"external_jobid": null}')
    shutil.rmtree("results/test")
    assert jobs(longstory("run", "study.yaml", "--dry-run")) == {"aggregate": 1, "bootstrap": 1, "draw": 1, "all": 1}
    forced = jobs(longstory("run", "study.yaml", "--dry-run", "--forcerun", "rank_words"))
    assert {"rank_words", "shorten", "classify", "all"} <= forced.keys()


def test_the_results_folder_alone_redraws_everything_without_torch(finished, here):
    results = shutil.copytree(finished[0] / "results/test", here / "results/test")
    drawn = {path: path.read_bytes() for path in [*results.glob("[tf]*s/[!.]*"), results / "report.html"]}
    shutil.copy(finished[0] / "study.yaml", here)
    for command in (["figures", results], ["run", "study.yaml", "--", "figures"]):
        for path in drawn:
            path.unlink()
        done = longstory(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "HF_HUB_OFFLINE": "1"})
        assert "matplotlib" in done.stderr
        assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)
        assert {path: path.read_bytes() for path in drawn} == drawn
    (results / "scores.csv").unlink()
    assert "There is no" in longstory("figures", results, check=False).stderr


@pytest.mark.parametrize(
    ("change", "message", "models_fetched"),
    [
        ({"strategies": ["haed"]}, "Did you mean 'head'?", False),
        ({"datasets": [{"name": "d", "path": "absent.csv"}]}, "There is no absent.csv", False),
        ({"datasets": [{"name": "d", "path": "data.csv", "label": "lable"}]}, "Did you mean 'label'?", False),
        ({"strategies": ["head", "gold_abstractive"]}, "this corpus has none", False),
        ({"budgets": [63]}, "past the 62 tokens", True),
        ({"classifiers": [{"kind": "embed", "model": "./no/such/model"}]}, "cannot be had", True),
    ],
)
def test_bad_input_stops_the_run_before_heavy_work_with_no_traceback(
    change, message, models_fetched, here, tiny_encoder
):
    settings = study(reviews(30), classifiers=[{"kind": "embed", "model": tiny_encoder}]) | change
    done = longstory("run", saved(settings), check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert not re.search(r"Traceback|Exception|File \"", done.stdout + done.stderr)
    started = {path.parent.name for path in Path("results/logs").glob("*/*.log")}
    assert ("fetch_model" in started) == models_fetched
    assert not started & {"encode", "classify", "locate"}


def test_a_second_run_in_the_same_folder_is_refused(here):
    with cache.lock():
        done = longstory("run", saved(study(reviews(30))), check=False)
    assert done.returncode == 1
    assert "Another run is using this folder" in done.stderr


def test_a_failed_job_spares_the_others_and_its_cause_is_on_the_screen(here):
    Path("mine.py").write_text(
        "from longstory import Strategy\n\nclass Broken(Strategy):\n"
        "    def select(self, document, budget):\n        return 1 / 0\n"
    )
    done = longstory("run", saved(study(reviews(30), strategies=["mine:Broken", "head"])), check=False)
    assert "ZeroDivisionError" in done.stderr
    assert len(list(Path("results/cache/classify").glob("*.parquet"))) == 1


def test_each_job_is_a_fresh_process_with_its_own_memory_figure_and_may_be_killed_alone(here):
    Path("mine.py").write_text(
        """
import os, sys
import numpy
from longstory import Position

class Greedy(Position):
    def fit(self, X, y=None):
        assert "torch" not in sys.modules
        assert not hasattr(numpy, "touched")
        numpy.touched = numpy.ones(self.megabytes * 2**17).sum()
        return self
    megabytes = 500

class Modest(Greedy):
    megabytes = 1

class Killed(Position):
    def fit(self, X, y=None):
        os.kill(os.getpid(), 9)
"""
    )
    settings = study(reviews(30), strategies=["mine:Killed", "mine:Greedy", "mine:Modest"])
    done = longstory("run", saved(settings), "--cores", "1", check=False)
    assert done.returncode == 1
    assert "it was killed" in done.stderr
    assert len(list(Path("results/cache/classify").glob("*.parquet"))) == 2
    greedy, modest = (
        pd.read_csv(next(Path("results/logs/shorten").glob(f"*{name}*.tsv")), sep="\t").at[0, "max_rss"]
        for name in ("greedy", "modest")
    )
    assert greedy - modest == pytest.approx(500, abs=60)


def test_jobs_that_snakemake_starts_afresh_give_the_same_predictions(finished, here):
    """As on a cluster. Without its hooks the workflow forks nothing."""
    shutil.copy(finished[0] / "data.csv", here)
    longstory("run", saved(finished[1] | {"strategies": ["head"]}), "--no-hooks", "--", "predictions")
    forked = pd.read_parquet(finished[0] / "results/test/predictions.parquet").query("strategy == 'head'")
    afresh = pd.read_parquet("results/test/predictions.parquet")
    pd.testing.assert_frame_equal(afresh, forked.reset_index(drop=True), atol=1e-3)


def snakemake(*arguments):
    done = subprocess.run([sys.executable, "-m", "snakemake", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_default_study_is_the_default_and_snakemakes_own_tools_work(here):
    assert jobs(snakemake("-s", ROOT / "Snakefile", "--dry-run"))["summarize"] == 1
    assert jobs(snakemake("-s", ROOT / "workflow/Snakefile", "--dry-run", "--", "folds")) == {
        "read": 1,
        "filter": 1,
        "split": 1,
        "folds": 1,
    }
    assert "digraph" in snakemake("-s", ROOT / "Snakefile", "--dag").stdout
    snakemake("-s", ROOT / "Snakefile", "--lint")


def test_another_workflow_can_import_this_one(here):
    Path("Snakefile").write_text(
        f"module longstory:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n"
        f"    config: {study(reviews(30))!r}\n\n"
        "use rule * from longstory as story_*\n"
    )
    snakemake("--cores", "2", "--", "story_folds")
    assert len(list(Path("results/cache/split").glob("*.parquet"))) == 1
