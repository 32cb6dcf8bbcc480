"""A study uses the very model that it records, as its makers say, and only on texts that it can read."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
from reviews import reviews
from studies import longstory, run, saved, study

from longstory import load

NEW = reviews(40, cues=12, seed=1)


def publish(commit, **settings):
    """Moves the main branch of a model in a hub cache of our own."""
    home = Path("hub/models--us--model")
    tiny.encoder(home / "snapshots" / commit, **settings)
    (home / "refs").mkdir(exist_ok=True)
    (home / "refs/main").write_text(commit)


def test_after_a_hub_model_moves_the_vectors_the_record_and_the_export_move_together(here):
    hub = {"env": {"HF_HUB_CACHE": str(here / "hub"), "HF_HUB_OFFLINE": "1"}}
    classifier = {"kind": "embed", "model": "us/model", "head": "linear"}
    saved(study(reviews(90, cues=12), strategies=["tail"], classifiers=[classifier]))

    def outcome(name, *options):
        longstory("run", "study.yaml", *options, **hub)
        longstory("export", "results/test", name, **hub)
        model = load(name)
        assert (model.predict(NEW["text"]) == NEW["label"]).mean() > 0.85
        commit = json.loads(Path("results/test/study.json").read_text())["models"]["us/model"]
        return commit, len(model.classifier.head_.weights), pd.read_parquet("results/test/predictions.parquet")["p_pos"]

    publish("a" * 40)
    longstory("run", "study.yaml", **hub)
    publish("b" * 40, hidden_size=48)
    pinned, moved = outcome("pinned"), outcome("moved", "--forceall")
    assert (pinned[:2], moved[:2]) == (("a" * 40, 32), ("b" * 40, 48))
    assert not np.allclose(pinned[2], moved[2])
    assert "The hub could not be asked" in Path("results/test/ranking.txt").read_text()


def test_a_models_own_limit_holds_unless_the_study_sets_one_and_a_changed_model_is_not_exported(here, tiny_encoder):
    model = Path(shutil.copytree(tiny_encoder, "model"))
    (model / "modules.json").write_text('[{"path": "", "type": "sentence_transformers.models.Transformer"}]')
    (model / "sentence_bert_config.json").write_text('{"max_seq_length": 24}')
    frozen = {"kind": "embed", "model": "model", "head": "linear"}
    classifiers = [
        {"name": "stated", **frozen},
        {"name": "own", **frozen, "max_tokens": 50, "strategies": ["full"]},
        {"name": "tuned", "kind": "finetune", "model": "model", "epochs": 1, "strategies": ["full"]},
    ]
    results = run(study(reviews(30), strategies=["head", "full"], budgets=[40], classifiers=classifiers), "all")
    read = pd.read_csv(results / "costs.csv").set_index(["classifier", "strategy"])["tokens_read"]
    assert read.drop(("stated", "head")).tolist() == [24, 50, 24]
    assert 40 < read["stated", "head"] <= 42
    ranking = " ".join((results / "ranking.txt").read_text().split())
    assert "With a budget of 40, model reads past the 24 tokens" in ranking and "With max_tokens: 50" in ranking
    (model / "sentence_bert_config.json").write_text('{"max_seq_length": 25}')
    assert "model has changed since the study" in longstory("export", results, "out", check=False).stderr


@pytest.mark.parametrize("unit", ["tokens", "words"])
def test_a_model_that_reads_the_texts_as_unknown_tokens_is_refused(here, tiny_encoder, unit):
    data = reviews(30).assign(text=lambda table: table["text"].str.translate({97 + n: 0xE01 + n for n in range(26)}))
    done = longstory(
        "run", saved(study(data, unit=unit, classifiers=[{"kind": "embed", "model": tiny_encoder}])), check=False
    )
    assert done.returncode == 1
    assert "as unknown tokens" in done.stderr and "multilingual-MiniLM" in done.stderr
    assert not Path("results/logs/encode").exists()
