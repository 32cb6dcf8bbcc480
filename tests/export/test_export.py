import json
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from reviews import noise, reviews
from studies import longstory, run, study
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from longstory import Abstractive, LongstoryError, load
from longstory.export.refit import export
from longstory.files import read_json, write_json

NAMES = {"pos": "007", "neg": "NA"}
NEW = reviews(40, cues=8, seed=1).replace({"label": NAMES})
FROM_FILE = """
from dataclasses import dataclass
from pathlib import Path
from longstory import Strategy

@dataclass(kw_only=True)
class Mine(Strategy):
    word: Path

    def select(self, document, budget):
        start = max(document.text.find(self.word.read_text()), 0)
        return [[start, start + 4]]
"""
RUNS = {
    "words": ("tail", {"kind": "tfidf"}),
    "linear": ("evidence", {"kind": "embed", "head": "linear"}),
    "trees": ("text_guide", {"kind": "embed", "head": "xgboost"}),
    "chunks": ("full", {"kind": "embed", "head": "linear", "chunks": "attention"}),
    "combined": ("extractive", {"kind": "embed", "with_tfidf": True}),
    "mix": ("until_sure", {"kind": "mix", "passage_tokens": 24}),
    "passages": ("tail", {"kind": "mix", "words": False}),
    "tuned_combined": ("random", {"kind": "finetune", "epochs": 1, "with_tfidf": True}),
    "tuned": ("tail", {"kind": "finetune", "epochs": 6, "learning_rate": 3e-3}),
    "summaries": ("abstractive", {"kind": "tfidf"}),
    "own": ("Mine", {"kind": "tfidf"}),
    "gold": ("gold_abstractive", {"kind": "tfidf"}),
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_encoder, tiny_summarizer):
    with chdir(folder := tmp_path_factory.mktemp("finished")):
        shutil.copytree(tiny_encoder, "encoder")
        Path("from_file.py").write_text(FROM_FILE)
        Path("word.txt").write_text("good")
        strategies = [
            *("tail", "evidence", "full", "extractive", "random", "until_sure", "gold_abstractive"),
            {"kind": "text_guide", "tune": True},
            {
                "kind": "abstractive",
                "model": shutil.copytree(tiny_summarizer, "writer"),
                "generation": {"max_length": 9},
            },
            {"kind": "from_file:Mine", "word": "word.txt"},
        ]
        classifiers = [
            {"name": name, "strategies": [strategy], **own} | ({} if own["kind"] == "tfidf" else {"model": "encoder"})
            for name, (strategy, own) in RUNS.items()
        ]
        data = reviews(90, cues=8).replace({"label": NAMES}).rename(columns={"text": "body"})
        dataset = {"name": "data", "path": "data.csv", "text": "body"}
        run(
            study(data.assign(summary=data["label"]), datasets=dataset, strategies=strategies, classifiers=classifiers),
            "all",
        )
    return folder


@pytest.fixture
def results(finished, here):
    shutil.copytree(finished, here, dirs_exist_ok=True)
    return Path("results/test")


@pytest.fixture
def shipped(results, tmp_path_factory):
    def ship(classifier):
        """The exported folder elsewhere, with the study and all that it read gone."""
        export(results, Path("model"), classifier=classifier)
        for name in ("results", "encoder", "writer"):
            shutil.rmtree(name)
        for name in ("data.csv", "word.txt"):
            Path(name).unlink()
        return Path(shutil.move("model", tmp_path_factory.mktemp("shipped")))

    return ship


@pytest.mark.parametrize("classifier", list(RUNS)[:8])
def test_an_exported_model_labels_new_long_documents_from_its_folder_alone(shipped, classifier):
    model = load(folder := shipped(classifier))
    assert (model.predict(NEW["text"]) == NEW["label"]).mean() > 0.8
    assert {path.suffix for path in folder.rglob("*.*")} <= {".json", ".safetensors", ".txt"}
    assert len({path.stat().st_mode for path in [*folder.rglob("*.*"), Path("study.yaml")]}) == 1
    texts = ["", NEW["text"][0], " \n"]
    assert model.predict(texts).tolist() == [None, model.predict(texts[1:2])[0], None]
    assert np.isnan(model.predict_proba(texts)).all(axis=1).tolist() == [True, False, True]
    assert model.predict([""]).tolist() == [None]


def test_a_summarizer_travels_with_the_model(shipped):
    expected = Abstractive(model="writer", generation={"max_length": 9}).transform(NEW["text"][:3])
    assert load(shipped("summaries")).strategy.transform(NEW["text"][:3]) == expected


def test_a_file_that_your_own_strategy_reads_travels_with_it_unless_it_has_changed(results, shipped):
    Path("word.txt").write_text("bad")
    with pytest.raises(LongstoryError, match=r"word\.txt has changed"):
        export(results, Path("model"), classifier="own")
    Path("word.txt").write_text("good")
    assert load(shipped("own")).strategy.transform(["a " * 20 + "good"]) == ["good"]


def test_a_fine_tuned_model_opens_in_plain_transformers_and_a_fresh_process_agrees(results):
    (tuned,) = (run for run in read_json(results / "data/runs.json") if run["classifier"] == "tuned")
    epochs = sorted(each["chosen"]["epoch"] for each in tuned["trainings"])
    assert export(results, Path("model"), classifier="tuned")["chosen"] == {"epoch": epochs[1]}
    model = load("model")
    ours = model.predict_proba(NEW["text"])

    plain = AutoModelForSequenceClassification.from_pretrained("model/model")
    inputs = AutoTokenizer.from_pretrained("model/model")(
        model.strategy.transform(NEW["text"]), padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        np.testing.assert_allclose(plain(**inputs).logits.softmax(1), ours, atol=0.03)
    assert list(plain.config.id2label.values()) == ["007", "NA"]

    # It reads the column that it learned from, though another is longer.
    new = pd.DataFrame({"id": NEW["id"], "notes": (NEW["text"] * 5)[::-1].tolist(), "Body": NEW["text"]})
    pd.concat([new, pd.DataFrame({"id": ["blank"], "Body": [" "]})]).to_csv("new.csv", index=False)
    *lines, blank = map(json.loads, longstory("predict", "model", "new.csv").stdout.splitlines())
    assert [line["id"] for line in lines] == NEW["id"].tolist()
    np.testing.assert_allclose([list(line["probabilities"].values()) for line in lines], ours, atol=1e-6)
    assert blank == {"id": "blank", "predicted": None, "probabilities": None}


def test_a_model_that_has_predicted_can_be_sent_to_a_worker(shipped):
    model = load(shipped("linear"))
    expected = model.predict(NEW["text"])
    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(model.predict, NEW["text"]).result().tolist() == expected.tolist()


def test_a_gold_summary_is_never_exported_and_a_wrong_name_is_named(results):
    for named, message in [
        ({"strategy": "gold_abstractive"}, "which new ones lack"),
        ({"strategy": "tale"}, "Did you mean 'tail'"),
    ]:
        with pytest.raises(LongstoryError, match=message):
            export(results, Path("other"), **named)


def test_export_needs_no_cache_and_takes_results_behind_a_link(results, tmp_path_factory, here):
    Path("results").symlink_to(shutil.move("results", tmp_path_factory.mktemp("scratch") / "elsewhere"))
    with chdir(tmp_path_factory.mktemp("away")):
        export(here / results, Path("model"), classifier="linear")
    shutil.rmtree("results/cache")
    assert export(results, Path("model"), classifier="linear")["documents"] == 90


def test_export_overwrites_nothing_and_refuses_data_that_has_changed(results):
    export(results, Path("model"), classifier="words")
    with pytest.raises(LongstoryError, match="is there already"):
        export(results, Path("model"))
    reviews(50).to_csv("data.csv")
    with pytest.raises(LongstoryError, match="has changed since the study"):
        export(results, Path("other"))
    assert not Path("other").exists()
    os.truncate("model/learned.safetensors", 99)
    assert "learned.safetensors is missing or cut off" in longstory("predict", "model", "data.csv", check=False).stderr
    write_json(read_json(Path("model/longstory.json")) | {"format": 99}, Path("model/longstory.json"))
    with pytest.raises(LongstoryError, match="later Longstory"):
        load("model")


def test_a_sampled_study_exports_on_all_its_documents_even_with_a_class_of_one(here):
    data = reviews(120)
    data.loc[0, "label"] = "rare"
    settings = study(data, datasets={"name": "data", "path": "data.csv", "sample": 36})
    manifest = export(run(settings, "all"), Path("model"))
    assert (manifest["documents"], manifest["classes"]) == (120, ["neg", "pos", "rare"])


def test_with_an_own_split_the_export_is_the_model_that_was_tested_unless_asked(here):
    data = noise(200).assign(split=["train"] * 120 + ["test"] * 80)
    copies = data[120:].assign(split="train", text=data["text"] + " again")
    results = run(study(pd.concat([data, copies]), strategies=["evidence"], budgets=[40]), "all")
    tested, test = pd.read_parquet(results / "predictions.parquet"), data[120:]
    assert (tested["predicted"] == tested["label"]).mean() < 0.7
    for shown in ("ranking.txt", "report.html"):
        assert "80 near copies of test documents" in (results / shown).read_text()
    assert len(pd.read_csv(results / "tables/dropped.csv")) == 80

    assert export(results, Path("model"))["documents"] == 120
    np.testing.assert_allclose(load("model").predict_proba(test["text"])[:, 0], tested["p_a"], atol=1e-5)
    longstory("export", results, "everything", "--with-test")
    assert load("everything").manifest["documents"] == 280
