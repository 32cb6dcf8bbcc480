"""The real commands, through Snakemake, from a folder of the user's."""

import json
import re
import shutil
from base64 import urlsafe_b64encode
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from reviews import reviews
from sklearn.metrics import matthews_corrcoef
from studies import ROOT, jobs, longstory, saved, snakemake, study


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
    assert json.loads((results / "study.json").read_text())["format"] == 2
    assert {"ranking-data.svg", "differences-data.png", "lengths-data.png"} <= {
        path.name for path in (results / "figures").iterdir()
    }
    assert re.search(r"text_guide .* better", done.stdout)
    assert "results/test/report.html" in done.stdout


def test_a_run_killed_between_a_jobs_end_and_its_bookkeeping_goes_on_to_the_end(finished, here):
    shutil.copytree(finished[0], here, dirs_exist_ok=True)
    (done,) = Path("results/cache/filter").glob("*/documents.parquet")
    Path(".snakemake/incomplete").mkdir(exist_ok=True)
    Path(".snakemake/incomplete", urlsafe_b64encode(bytes(done)).decode()).write_text('{"external_jobid": null}')
    shutil.rmtree("results/test")
    assert set(jobs(longstory("run", "study.yaml", "--dry-run"))) == {
        "check",
        "aggregate",
        "bootstrap",
        "draw_figures",
        "finish",
        "all",
    }


def test_a_run_removes_its_own_outdated_figures_and_none_of_the_users_files(finished, here):
    shutil.copytree(finished[0], here, dirs_exist_ok=True)
    own = [Path("results/test", name) for name in ("figures/mine.svg", "tables/mine.csv", "data/mine.csv", "notes.txt")]
    for path in own:
        path.write_text("mine")
    assert Path("results/test/figures/top_words-text_guide-data.svg").exists()
    longstory("run", saved(finished[1] | {"strategies": ["head"]}))
    assert [path.read_text() for path in own] == ["mine"] * 4
    assert not Path("results/test/figures/top_words-text_guide-data.svg").exists()


def test_the_results_folder_alone_redraws_everything_without_torch(finished, here):
    results = shutil.copytree(finished[0] / "results/test", here / "results/test")
    drawn = {path: path.read_bytes() for path in [*results.glob("[tf]*s/[!.]*"), results / "report.html"]}
    shutil.copy(finished[0] / "study.yaml", here)
    for command in (["figures", results], ["run", "study.yaml", "--", "figures"]):
        for path in drawn:
            path.unlink()
        done = longstory(*command, env={"PYTHONPROFILEIMPORTTIME": "1", "HF_HUB_OFFLINE": "1"})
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
        ({"strategies": ["head", "gold_abstractive"]}, "this corpus has none", True),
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
    started = {path.parts[2] for path in Path("results/logs").rglob("*.log")}
    assert ("fetch_model" in started) == models_fetched
    assert not started & {"encode", "classify", "shorten"}


def test_jobs_that_snakemake_starts_afresh_give_the_same_predictions(finished, here):
    """As on a cluster."""
    shutil.copy(finished[0] / "data.csv", here)
    longstory("run", saved(finished[1] | {"strategies": ["head"]}), "--executor", "local", "--", "predictions")
    forked = pd.read_parquet(finished[0] / "results/test/predictions.parquet").query("strategy == 'head'")
    afresh = pd.read_parquet("results/test/predictions.parquet")
    pd.testing.assert_frame_equal(afresh, forked.reset_index(drop=True))


def test_the_default_study_is_the_default_and_snakemakes_own_tools_work(here):
    assert jobs(snakemake("-s", ROOT / "workflow/Snakefile", "--dry-run"))["summarize"] == 1
    snakemake("-s", ROOT / "Snakefile", "--lint")


def test_the_rule_graph_in_the_docs_is_snakemakes(here):
    settings = study(
        datasets=[{"name": "imdb", "source": "imdb", "test": True}],
        strategies=["head", "abstractive"],
        classifiers=[{"kind": kind, "model": "a/b"} for kind in ("embed", "finetune")],
    )
    drawn = snakemake("-s", ROOT / "Snakefile", "--configfile", saved(settings), "--rulegraph").stdout
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', drawn))
    edges = {(rules[source], rules[target]) for source, target in re.findall(r"(\d+) -> (\d+)", drawn)}
    lines = re.findall(r"^ +(\w+(?: --> \w+)+)$", (ROOT / "docs/workflow.md").read_text(), re.MULTILINE)
    shown = {edge for line in lines for edge in pairwise(line.split(" --> "))}
    assert shown <= edges
    assert {rule for edge in shown for rule in edge} == set(rules.values())
