"""Nothing that learns sees a test label, and the same seed gives the same predictions."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviews import noise, reviews
from studies import plan, predictions, run, study

from longstory.steps import classify

LEARNERS = ["head", "text_guide", {"name": "tuned", "kind": "text_guide", "tune": True, "size": 20}, "evidence"]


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
        {"name": "tuned", **tuning, "strategies": ["head", "evidence"]},
        {"name": "tuned_combined", **tuning, "with_tfidf": True, "strategies": ["head"]},
    ]


def test_changing_one_folds_labels_leaves_its_predictions_unchanged(here, every_classifier):
    data = reviews(60, where=(0, 1), cues=6).assign(fold=np.arange(60) // 20)
    settings = {"strategies": [*LEARNERS, "full"], "classifiers": every_classifier}
    before = predictions(study(data, **settings))
    data.loc[data["fold"] == 0, "label"] = np.random.default_rng(0).choice(["pos", "neg"], 20, p=[0.8, 0.2])
    after = predictions(study(data, **settings))
    columns, held = before.columns.drop("label"), before["fold"] == 0
    pd.testing.assert_frame_equal(before.loc[held, columns], after.loc[held, columns], check_exact=True)
    moved = (before["p_pos"] != after["p_pos"])[~held].groupby([before["classifier"], before["strategy"]]).any()
    assert moved.all()


def test_with_shuffled_labels_every_strategy_scores_at_chance(here):
    strategies = ["head", "head_tail", "full", "extractive", "random", "text_guide", "evidence"]
    scores = pd.read_csv(run(study(noise(600), strategies=strategies), "bootstrap") / "scores.csv")
    accuracy = scores[scores["metric"] == "accuracy"]["value"]
    assert len(accuracy) == len(strategies)
    assert (accuracy - 0.5).abs().max() < 3.5 * 0.5 / 600**0.5


def test_near_copies_cannot_be_learned_by_heart(here):
    originals = noise(150)
    data = pd.concat([originals, originals.assign(text=originals["text"] + " again")])
    tested = predictions(study(data, strategies=["full"]))
    assert abs((tested["label"] == tested["predicted"]).mean() - 0.5) < 0.15


def test_the_same_seed_gives_the_same_predictions_whatever_the_order_or_interruptions(
    here, every_classifier, monkeypatch
):
    strategies = ["head", "text_guide", "evidence", "full"]
    settings = study(reviews(45, where=(0, 1)), strategies=strategies, classifiers=every_classifier, seeds=[3])
    key = ["classifier", "strategy", "id"]
    undisturbed = predictions(settings).sort_values(key, ignore_index=True)
    shutil.rmtree("results")

    settings |= {"strategies": strategies[::-1], "classifiers": every_classifier[::-1]}
    real, trainings = classify._train_and_test, []

    def sometimes_interrupted(*arguments):
        trainings.append(None)
        if len(trainings) % 5 == 0:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(classify, "_train_and_test", sometimes_interrupted)
    while not Path("results/test/study.json").exists():
        with suppress(KeyboardInterrupt):
            run(settings)
    pd.testing.assert_frame_equal(
        predictions(settings).sort_values(key, ignore_index=True), undisturbed, check_exact=True
    )
    assert len(trainings) - len(trainings) // 5 == 3 * len(plan(settings).of("classify", "finetune"))


def test_another_seed_trains_another_model_on_the_same_folds(here, tiny_encoder):
    classifier = {"kind": "finetune", "model": tiny_encoder, "epochs": 1}
    tested = predictions(study(reviews(30), strategies=["head"], classifiers=[classifier], seeds=[0, 1]))
    first, second = (tested[tested["seed"] == seed].set_index("id") for seed in (0, 1))
    assert first["fold"].equals(second["fold"])
    assert not first["p_pos"].equals(second["p_pos"])


def test_a_fold_with_a_negative_number_is_tested_on_its_own_texts(here):
    data = reviews(60)

    def tested(numbers):
        dataset = {"name": "data", "path": "data.csv", "fold": "fold"}
        folds = np.repeat(numbers, 20)
        found = predictions(study(data.assign(fold=folds), datasets=[dataset], strategies=["evidence"]))
        return found.set_index("id").sort_index().filter(like="p_")

    # A fold's number seeds the choice of its dev part, by its size alone.
    pd.testing.assert_frame_equal(tested([-3, -2, -1]), tested([3, 2, 1]))
