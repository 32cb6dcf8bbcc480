import json
import os
import re
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import chdir
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from reviews import noise, reviews
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer, matthews_corrcoef
from sklearn.model_selection import cross_val_score
from sklearn.utils.validation import check_is_fitted
from studies import longstory, run, study
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from longstory import Abstractive, LongstoryError, load
from longstory.export.refit import export
from longstory.files import read_json, write_json
from longstory.report.terminal import evaluation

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
    "tuned": ("tail", {"kind": "finetune", "epochs": 6, "learning_rate": 3e-3, "calibrate": False}),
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
    assert {path.suffix for path in folder.rglob("*.*")} <= {".json", ".safetensors", ".txt", ".md"}
    assert len({path.stat().st_mode for path in [*folder.rglob("*.*"), Path("study.yaml")]}) == 1
    texts = ["", NEW["text"][0], " \n"]
    assert model.predict(texts).tolist() == [None, model.predict(texts[1:2])[0], None]
    assert np.isnan(model.predict_proba(texts)).all(axis=1).tolist() == [True, False, True]
    assert model.predict([""]).tolist() == [None]
    assert_faithful(model)
    for inner in {folder, *(file.parent for file in folder.rglob("model.safetensors"))}:
        with pytest.raises((ValueError, OSError)):
            pipeline("text-classification", str(inner))


def assert_faithful(model):
    """Without its passages a text loses more of its answer than without as many other characters."""
    falls, rng = [], np.random.default_rng(0)
    for text in NEW["text"][:12]:
        marked = np.zeros(len(text), bool)
        for passage in model.explain(text)[:2]:
            assert 0 <= passage["start"] < passage["end"] <= len(text) and passage["weight"] > 0
            marked[passage["start"] : passage["end"]] = True
        others = np.flatnonzero(~marked)
        stretch = np.isin(range(len(text)), np.roll(others, rng.integers(len(others)))[: marked.sum()])
        found = model.predict_proba([text, *("".join(compress(text, ~gone)) for gone in (marked, stretch))])
        falls.append((found[0] - found[1:])[:, found[0].argmax()])
    explained, other = np.mean(falls, axis=0)
    assert explained > max(other, 0)
    assert model.explain(" ") == []


def test_a_summarizer_travels_with_the_model(shipped):
    expected = Abstractive(model="writer", generation={"max_length": 9}).transform(NEW["text"][:3])
    model = load(shipped("summaries"))
    assert model.strategy.transform(NEW["text"][:3]) == expected
    assert all(NEW["text"][0][each["start"] : each["end"]].strip() for each in model.explain(NEW["text"][0]))


def test_a_file_that_your_own_strategy_reads_travels_with_it_unless_it_has_changed(results, shipped):
    Path("word.txt").write_text("bad")
    with pytest.raises(LongstoryError, match=r"word\.txt has changed"):
        export(results, Path("model"), classifier="own")
    Path("word.txt").write_text("good")
    assert load(shipped("own")).strategy.transform(["a " * 20 + "good"]) == ["good"]


def test_a_fine_tuned_model_opens_in_plain_transformers_only_once_unsealed_and_a_fresh_process_agrees(results):
    export(results, Path("model"), classifier="tuned")
    model = load("model")
    ours = model.predict_proba(NEW["text"])
    assert_faithful(model)
    with pytest.raises((ValueError, OSError)):
        pipeline("text-classification", "model/model")

    shutil.copy("model/model/sealed-config.json", "model/model/config.json")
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
    done = longstory("predict", "model", "new.csv", "--explain")
    assert all(line.startswith("Documents: ") for line in done.stderr.splitlines())
    *lines, blank = map(json.loads, done.stdout.splitlines())
    assert [line["id"] for line in lines] == NEW["id"].tolist()
    np.testing.assert_allclose([list(line["probabilities"].values()) for line in lines], ours, atol=1e-6)
    assert blank == {"id": "blank", "predicted": None, "probabilities": None, "passages": []}
    assert lines[0]["passages"] == model.explain(NEW["text"][0])


def test_a_model_is_a_fitted_scikit_learn_classifier_that_threads_and_workers_can_share(shipped):
    model = load(folder := shipped("linear"))
    (folder / "model").rename(folder / "away")  # it is ready, and needs its files no more
    expected = model.predict(NEW["text"])
    (folder / "away").rename(folder / "model")
    assert model.score(NEW["text"], NEW["label"].str.lower()) == (expected == NEW["label"]).mean()
    check_is_fitted(model)
    assert is_classifier(model) and clone(model) is model
    assert cross_val_score(model, NEW["text"], NEW["label"], cv=2).mean() == (expected == NEW["label"]).mean()
    assert get_scorer("roc_auc")(model, NEW["text"], NEW["label"]) > 0.8
    with ThreadPoolExecutor(8) as pool:
        assert [each[0] for each in pool.map(model.predict, ([text] for text in NEW["text"]))] == expected.tolist()
    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(model.predict, NEW["text"]).result().tolist() == expected.tolist()


def test_the_model_card_names_the_classes_and_its_snippet_runs(results, capsys):
    export(results, Path("my model"), classifier="words")
    card = Path("my model/README.md").read_text()
    assert re.search(r"\| 007 +\| 45 ", card) and "a model of words alone, reading the end, 16 words" in card
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], {})
    assert re.match(r"\['(007|NA)'\]", capsys.readouterr().out)


def test_evaluate_scores_any_labelled_data_and_says_what_the_model_was_trained_on(results):
    export(results, Path("model"), classifier="passages")
    trained = pd.read_csv("data.csv", dtype=str, keep_default_na=False)[:5]
    data = pd.concat([NEW, trained.assign(text=trained["body"].str.upper())])[["text", "label"]].reset_index(drop=True)
    data.loc[:2, "label"] = ["NA", "007", "other"]
    data.assign(label=data["label"].str.lower()).to_csv("new.csv", index=False)
    found, said = (
        json.loads(longstory("evaluate", "model", "new.csv", "--json").stdout),
        load("model").predict(data["text"]),
    )
    assert (found["documents"], found["trained_on"], found["unknown_labels"]) == (45, 5, 1)
    assert (found["accuracy"], found["mcc"]) == pytest.approx(
        ((said == data["label"]).mean(), matthews_corrcoef(data["label"], said))
    )
    assert found["intervals"]["mcc"][0] < found["mcc"] < found["intervals"]["mcc"][1]
    assert 10 < found["tokens_read"] <= 18
    assert {"1", "2", "3"} & {mistake["id"] for mistake in found["mistakes"]}
    assert "trained on 5 of these documents" in evaluation(found)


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


def test_a_test_set_has_no_part_in_the_choice_and_scores_the_model_that_export_gives(here):
    data, test, found = reviews(90, cues=1), reviews(40, cues=1, seed=1), []
    pd.concat([data, test[:3]])[["text", "label"]].to_csv("data.csv", index=False)
    for labels in (test["label"][::-1].tolist(), test["label"]):
        test.assign(label=labels).to_csv("test.csv", index=False)
        results = run(study(datasets={"name": "data", "path": "data.csv", "test": "test.csv"}), "all")
        found.append(
            (pd.read_parquet(results / "predictions.parquet"), read_json(results / "data/tested.json")["data"])
        )
    pd.testing.assert_frame_equal(found[0][0], found[1][0])
    assert found[1][0]["id"].nunique() == 90
    assert found[0][1]["accuracy"] == pytest.approx(1 - found[1][1]["accuracy"])
    assert export(results, Path("model"))["documents"] == 90
    assert load("model").score(test["text"], test["label"]) == pytest.approx(found[1][1]["accuracy"])
    opening = " ".join((results / "ranking.txt").read_text().split())
    assert opening.startswith("Use a model of words alone, reading the end, 16 words of each document.")
    assert f"It is right on {found[1][1]['accuracy']:.1%} of your 40 test documents" in opening
    assert "3 copies or near copies of test documents" in opening
