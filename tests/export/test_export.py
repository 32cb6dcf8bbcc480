import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from reviews import reviews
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


def exported(strategy, classifier):
    data = reviews(90, cues=8).replace({"label": NAMES})
    results = run(study(data, strategies=["head", strategy], classifiers=[classifier]), "bootstrap")
    export(results, Path("model"), strategy=strategy if isinstance(strategy, str) else strategy["kind"])
    return results


def alone(tmp_path_factory):
    """The exported folder elsewhere, with the study and its data gone."""
    folder = shutil.move("model", tmp_path_factory.mktemp("shipped"))
    shutil.rmtree("results")
    Path("data.csv").unlink()
    return folder


@pytest.mark.parametrize(
    ("strategy", "classifier"),
    [
        ("tail", {"kind": "tfidf"}),
        ("evidence", {"kind": "embed", "head": "linear"}),
        ({"kind": "text_guide", "tune": True}, {"kind": "embed", "head": "xgboost"}),
        ("full", {"kind": "embed", "head": "linear", "chunks": "attention"}),
        ("extractive", {"kind": "embed", "with_tfidf": True}),
        ("random", {"kind": "finetune", "epochs": 1, "with_tfidf": True}),
    ],
    ids=str,
)
def test_an_exported_model_labels_new_long_documents_from_its_folder_alone(
    strategy, classifier, here, tiny_encoder, tmp_path_factory
):
    model = {} if classifier["kind"] == "tfidf" else {"model": str(shutil.copytree(tiny_encoder, "pretrained"))}
    exported(strategy, classifier | model)
    shutil.rmtree("pretrained", ignore_errors=True)
    folder = alone(tmp_path_factory)
    assert (load(folder).predict(NEW["text"]) == NEW["label"]).mean() > 0.8
    assert {path.suffix for path in Path(folder).rglob("*.*")} <= {".json", ".safetensors", ".txt"}


def test_a_summarizer_travels_with_the_model(here, tiny_summarizer, tmp_path_factory):
    summary = {
        "kind": "abstractive",
        "model": str(shutil.copytree(tiny_summarizer, "t")),
        "generation": {"max_length": 9},
    }
    exported(summary, {"kind": "tfidf"})
    expected = Abstractive(model="t", generation={"max_length": 9}).transform(NEW["text"][:3])
    shutil.rmtree("t")
    assert load(alone(tmp_path_factory)).strategy.transform(NEW["text"][:3]) == expected


def test_a_fine_tuned_model_opens_in_plain_transformers_and_a_fresh_process_agrees(here, tiny_encoder):
    results = exported("tail", {"kind": "finetune", "model": tiny_encoder, "epochs": 6, "learning_rate": 3e-3})
    epochs = sorted(each["chosen"]["epoch"] for each in read_json(results / "data/runs.json")[1]["trainings"])
    assert read_json(Path("model/longstory.json"))["chosen"] == {"epoch": epochs[1]}
    model = load("model")
    ours = model.predict_proba(NEW["text"])

    plain = AutoModelForSequenceClassification.from_pretrained("model/model")
    inputs = AutoTokenizer.from_pretrained("model/model")(
        model.strategy.transform(NEW["text"]), padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        np.testing.assert_allclose(plain(**inputs).logits.softmax(1), ours, atol=0.03)
    assert list(plain.config.id2label.values()) == ["007", "NA"]

    pd.concat([NEW[["id", "text"]], pd.DataFrame({"id": ["blank"], "text": [" "]})]).to_csv("new.csv", index=False)
    *lines, blank = map(json.loads, longstory("predict", "model", "new.csv").stdout.splitlines())
    assert [line["id"] for line in lines] == NEW["id"].tolist()
    np.testing.assert_allclose([list(line["probabilities"].values()) for line in lines], ours, atol=1e-6)
    assert blank == {"id": "blank", "predicted": None, "probabilities": None}


def test_the_winner_is_exported_by_default_and_a_gold_summary_never(here):
    data = reviews(60).assign(summary=lambda table: table["label"] + " indeed")
    results = run(study(data, strategies=["head", "gold_abstractive", "tail"]), "bootstrap")
    shutil.rmtree("results/cache")
    assert export(results, Path("model"))["studied_as"]["strategy"] == "tail"
    for named, message in [
        ({"strategy": "gold_abstractive"}, "which new ones lack"),
        ({"strategy": "tale"}, "Did you mean 'tail'"),
    ]:
        with pytest.raises(LongstoryError, match=message):
            export(results, Path("other"), **named)


def test_export_overwrites_nothing_and_refuses_data_that_has_changed(here):
    results = exported("tail", {"kind": "tfidf"})
    with pytest.raises(LongstoryError, match="is there already"):
        export(results, Path("model"))
    reviews(50).to_csv("data.csv")
    with pytest.raises(LongstoryError, match="has changed since the study"):
        export(results, Path("other"))
    assert not Path("other").exists()
    write_json(read_json(Path("model/longstory.json")) | {"format": 2}, Path("model/longstory.json"))
    with pytest.raises(LongstoryError, match="later Longstory"):
        load("model")


def test_a_sampled_study_exports_on_all_its_documents_even_with_a_class_of_one(here):
    data = reviews(120)
    data.loc[0, "label"] = "rare"
    settings = study(data, datasets={"name": "data", "path": "data.csv", "sample": 36})
    manifest = export(run(settings, "bootstrap"), Path("model"))
    assert (manifest["documents"], manifest["classes"]) == (120, ["neg", "pos", "rare"])


def test_a_file_that_your_own_strategy_reads_travels_with_it(here, tmp_path_factory):
    Path("from_file.py").write_text(FROM_FILE)
    Path("word.txt").write_text("good")
    exported({"name": "from_file.Mine", "kind": "from_file.Mine", "word": "word.txt"}, {"kind": "tfidf"})
    Path("word.txt").unlink()
    assert load(alone(tmp_path_factory)).strategy.transform(["a " * 20 + "good"]) == ["good"]
