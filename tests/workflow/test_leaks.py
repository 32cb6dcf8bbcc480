"""Nothing that learns sees a test label, and the same seed gives the same predictions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviews import noise, reviews
from studies import ROOT, longstory, predictions, run, saved, study

LEARNERS = ["head", "text_guide", {"name": "tuned", "kind": "text_guide", "tune": True, "size": 20}, "evidence"]
UNTIL_SURE = ["until_sure", {"name": "capped", "kind": "until_sure", "within_budget": True}]


@pytest.fixture
def every_classifier(tiny_encoder):
    model = {"model": tiny_encoder}
    tuning = {"kind": "finetune", **model, "epochs": 3, "learning_rate": 3e-3}
    return [
        {"kind": "tfidf", "class_weight": "balanced"},
        {"name": "trees", "kind": "embed", **model, "strategies": ["head", "text_guide"]},
        {
            "name": "combined",
            "kind": "embed",
            **model,
            "head": "linear",
            "with_tfidf": True,
            "strategies": ["head", "evidence"],
        },
        {
            "name": "attention",
            "kind": "embed",
            **model,
            "head": "linear",
            "chunks": "attention",
            "strategies": ["full"],
        },
        {"kind": "mix", **model, "passage_tokens": 24, "strategies": ["head", "evidence", "until_sure", "capped"]},
        {"name": "tuned", **tuning, "strategies": ["head", "evidence"]},
        {"name": "tuned_combined", **tuning, "with_tfidf": True, "strategies": ["head"]},
    ]


def test_changing_one_folds_labels_leaves_its_predictions_unchanged(here, every_classifier):
    data = reviews(60, where=(0, 1), cues=6).assign(fold=np.arange(60) // 20)
    settings = {"strategies": [*LEARNERS, *UNTIL_SURE, "full"], "classifiers": every_classifier}
    before = predictions(study(data, **settings))
    data.loc[data["fold"] == 0, "label"] = np.random.default_rng(0).choice(["pos", "neg"], 20, p=[0.8, 0.2])
    after = predictions(study(data, **settings))
    columns, held = before.columns.drop("label"), before["fold"] == 0
    pd.testing.assert_frame_equal(before.loc[held, columns], after.loc[held, columns], check_exact=True)
    moved = (before["p_pos"] != after["p_pos"])[~held].groupby([before["classifier"], before["strategy"]]).any()
    assert moved.all()


def test_with_shuffled_labels_every_strategy_scores_at_chance(here):
    strategies = ["head", "head_tail", "full", "extractive", "random", "text_guide", "evidence"]
    scores = pd.read_csv(run(study(noise(600), strategies=strategies), "scores") / "scores.csv")
    accuracy = scores[scores["metric"] == "accuracy"]["value"]
    assert len(accuracy) == len(strategies)
    assert (accuracy - 0.5).abs().max() < 3.5 * 0.5 / 600**0.5


def test_near_copies_cannot_be_learned_by_heart_in_any_deal_of_the_folds(here):
    originals = noise(150)
    data = pd.concat([originals, originals.assign(text=originals["text"] + " again")])
    tested = predictions(study(data, strategies=["full"], repeats=3))
    assert ((tested["label"] == tested["predicted"]).groupby(tested["seed"]).mean() - 0.5).abs().max() < 0.15
    deals = tested.pivot(index="id", columns="seed", values="fold")
    assert deals.shape == (300, 3) and (deals[0] != deals[1]).mean() > 0.5


HOARDERS = """
from dataclasses import dataclass, field
from longstory import Strategy

EVERYONE = {}

@dataclass(kw_only=True)
class InAParameter(Strategy):
    '''Keeps a word that gives away the label, of any document whose label it has ever seen.'''
    known: dict = field(default_factory=dict)
    learns, cross_fits = True, False

    def memory(self):
        return self.known

    def learn(self, documents, labels):
        self.memory().update(zip([document.text for document in documents], labels))
        self.fitted_ = True

    def select(self, document, budget):
        label = self.memory().get(document.text)
        return [document.words[{"a": 0, "b": 1, None: 2}[label]]]

class InAnAttribute(InAParameter):
    def memory(self):
        return vars(self).setdefault("seen_", {})

class InItsClass(InAParameter):
    seen = {}
    def memory(self):
        return self.seen

class InItsModule(InAParameter):
    def memory(self):
        return EVERYONE
"""


def test_a_users_strategy_that_hoards_what_it_learns_starts_afresh_in_each_fold(here):
    Path("hoarders.py").write_text(HOARDERS)
    data = noise(200).assign(text=lambda table: "first second third " + table["text"])
    kinds = [f"hoarders:{name}" for name in ("InAParameter", "InAnAttribute", "InItsClass", "InItsModule")]
    tested = predictions(study(data, strategies=kinds))
    assert (tested["label"] == tested["predicted"]).groupby(tested["strategy"]).mean().max() < 0.6


def test_the_same_seed_gives_the_same_predictions_whatever_the_order_or_interruptions(here, every_classifier):
    strategies = ["head", "text_guide", "evidence", "full", *UNTIL_SURE]
    settings = study(reviews(45, where=(0, 1)), strategies=strategies, classifiers=every_classifier, seeds=[3])
    key = ["classifier", "strategy", "id"]
    undisturbed = predictions(settings).sort_values(key, ignore_index=True)
    shutil.rmtree("results")

    # Every job stops after its first fold, and in the next run must go on from there.
    Path("hooks").mkdir()
    Path("hooks/sitecustomize.py").write_text(
        "import longstory.progress as p\n"
        "def stop(self, *a, **k):\n"
        "    if self.what == 'folds' and '/seed' in p.log.handlers[0].baseFilename: raise RuntimeError('stopped')\n"
        "p.Progress.advance = stop\n"
    )
    settings |= {"strategies": strategies[::-1], "classifiers": every_classifier[::-1]}
    longstory(
        "run", saved(settings), "--", "predictions", check=False, env={"PYTHONPATH": f"{here / 'hooks'}:{ROOT / 'src'}"}
    )
    first = sorted(pd.read_parquet(path).attrs["train_seconds"] for path in Path("results/cache").rglob("0-1.parquet"))
    pd.testing.assert_frame_equal(
        predictions(settings).sort_values(key, ignore_index=True), undisturbed, check_exact=True
    )
    runs = json.loads(Path("results/test/data/runs.json").read_text())
    assert sorted(run["trainings"][0]["train_seconds"] for run in runs) == first


def test_another_seed_trains_another_model_on_the_same_folds(here, tiny_encoder):
    classifier = {"kind": "finetune", "model": tiny_encoder, "epochs": 1}
    tested = predictions(study(reviews(30), strategies=["head"], classifiers=[classifier], seeds=[0, 1]))
    first, second = (tested[tested["seed"] == seed].set_index("id") for seed in (0, 1))
    assert first["fold"].equals(second["fold"])
    assert not first["p_pos"].equals(second["p_pos"])


def test_a_fold_with_a_negative_number_is_tested_on_its_own_texts(here):
    data = reviews(60)

    datasets = [{"name": name, "path": f"{name}.csv"} for name in ("negative", "positive")]
    for each, numbers in zip(datasets, ([-3, -2, -1], [3, 2, 1]), strict=True):
        data.assign(fold=np.repeat(numbers, 20)).to_csv(each["path"], index=False)
    found = predictions(study(datasets=datasets, strategies=["evidence"])).set_index(["dataset", "id"]).sort_index()
    # A fold's number seeds the choice of its dev part, by its size alone.
    pd.testing.assert_series_equal(found.loc["negative", "p_pos"], found.loc["positive", "p_pos"])
