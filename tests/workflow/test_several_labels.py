"""Several labels to a document, from a file to an explained prediction."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviews import TOPICS, stories
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from studies import longstory, predictions, run, study

from longstory import Evidence, TextGuide, load
from longstory.export.refit import export
from longstory.learners import linear
from longstory.learners.examples import Examples

DATA, NEW = stories(150).assign(fold=np.arange(150) // 75), stories(40, seed=1)
BINARY = MultiLabelBinarizer(classes=sorted(TOPICS)).fit([]).transform


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_encoder):
    model = {"model": tiny_encoder}
    classifiers = [
        {"kind": "tfidf", "strategies": ["head", "text_guide", "evidence"]},
        {"kind": "mix", **model, "passage_tokens": 24, "strategies": ["until_sure"]},
        {"name": "trees", "kind": "embed", **model, "strategies": ["evidence"]},
        {"kind": "embed", **model, "head": "linear", "chunks": "attention", "with_tfidf": True, "strategies": ["head"]},
        {"kind": "finetune", **model, "epochs": 2, "learning_rate": 3e-3, "strategies": ["evidence"]},
    ]
    with chdir(folder := tmp_path_factory.mktemp("several")):
        settings = study(DATA, strategies=["head", "text_guide", "evidence", "until_sure"], classifiers=classifiers)
        run(settings, "all")
    return folder, settings


@pytest.fixture
def results(finished, here):
    shutil.copytree(finished[0], here, dirs_exist_ok=True)
    return Path("results/test")


def test_a_study_ranks_by_micro_f1_and_keeps_lists(results):
    scores = pd.read_csv(results / "scores.csv").query("metric == 'micro_f1'").set_index(["classifier", "strategy"])
    for key, rows in pd.read_parquet(results / "predictions.parquet").groupby(["classifier", "strategy"]):
        expected = f1_score(BINARY(rows["label"]), BINARY(rows["predicted"]), average="micro")
        assert scores.at[key, "value"] == pytest.approx(expected)
    assert scores.loc[[("tfidf", "evidence"), ("mix", "until_sure"), ("embed", "head")], "value"].min() > 0.9
    assert pd.read_csv(results / "comparisons.csv")["verdict"].tolist() == ["better", "better"]
    for shown in [results / "ranking.txt", results / "report.html", *results.glob("tables/*")]:
        assert "\x02" not in shown.read_text()
    assert "ranked by micro-F1" in (results / "ranking.txt").read_text()


def test_changing_one_folds_labels_leaves_its_probabilities_and_thresholds_unchanged(finished, results):
    before, changed = pd.read_parquet(results / "predictions.parquet"), DATA.copy()
    changed.loc[:74, "label"] = stories(75, seed=2)["label"]
    changed.to_csv("data.csv", index=False)
    after, held = predictions(finished[1]), before["fold"] == 0
    pd.testing.assert_frame_equal(
        before[held].drop(columns="label"), after[held].drop(columns="label"), check_exact=True
    )
    assert (before["p_sport"] != after["p_sport"])[~held].groupby(before["classifier"]).any().all()


@pytest.mark.parametrize("classifier", ["tfidf", "mix", "embed"])
def test_an_export_gives_lists_and_explains_each_label(results, classifier):
    export(results, Path("model"), classifier=classifier)
    model = load("model")
    assert model.score(NEW["text"], NEW["label"]) > 0.8
    assert model.predict(["", NEW["text"][NEW["label"].str.len().idxmin()]]).tolist() == [None, []]
    text = NEW["text"][NEW["label"].str.len().idxmax()]
    passages = " ".join(text[each["start"] : each["end"]] for each in model.explain(text))
    assert all(any(cue in passages for cue in cues) for cues in TOPICS.values())


def test_the_commands_predict_and_evaluate_lists(results):
    export(results, Path("model"), classifier="finetune")
    NEW.to_json("new.jsonl", orient="records", lines=True)
    said = [json.loads(line)["predicted"] for line in longstory("predict", "model", "new.jsonl").stdout.splitlines()]
    found = json.loads(longstory("evaluate", "model", "new.jsonl", "--json").stdout)
    assert found["micro_f1"] == pytest.approx(f1_score(BINARY(NEW["label"]), BINARY(said), average="micro"))
    assert (found["documents"], found["mcc"], found["trained_on"]) == (40, None, 0)


@pytest.mark.parametrize(
    "strategy", [Evidence(budget=16, passage=2), TextGuide(budget=9, neighbours=0, occurrences="all")]
)
def test_a_strategy_shares_a_tight_budget_among_the_labels(strategy):
    text = "the plot " * 10 + "sport one " * 20 + "the plot " * 10 + "music three " * 2
    (kept,) = strategy.fit(DATA["text"], DATA["label"].tolist()).transform([text])
    assert all(any(cue in kept for cue in TOPICS[topic]) for topic in ("sport", "music"))


def test_on_many_documents_each_label_learns_from_its_likest_rivals(monkeypatch):
    monkeypatch.setattr(linear, "RIVALS", 20)
    rng = np.random.default_rng(0)
    truth = rng.random((3000, 4)) < 0.02
    X = rng.normal(size=(3000, 8)) + 7 * np.hstack([truth, 0 * truth])
    labels = np.fromiter((list(np.flatnonzero(row)) for row in truth), object)
    head, logits = linear.Linear.fit_with_dev(X, Examples.of(None, labels, np.arange(3000) < 1000, np.arange(3000))[0])
    assert f1_score(truth[:1000], logits > 0, average="macro") > 0.9
    assert f1_score(truth, head.predict_proba(X) > 0.5, average="macro") > 0.9
