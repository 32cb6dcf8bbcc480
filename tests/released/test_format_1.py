"""What commit 4601c3d wrote still opens, redraws, exports and predicts. The archive holds the script that made it."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from reviews import reviews
from studies import longstory

from longstory import LongstoryError, load
from longstory.export.refit import export

KINDS = ["tfidf", "trees", "linear", "chunks", "combined", "finetune", "summary"]


@pytest.fixture(autouse=True)
def answers(here):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall()
    return json.loads(Path("answers.json").read_text())


@pytest.mark.parametrize("kind", KINDS)
def test_an_export_predicts_as_it_did(answers, kind):
    for name in ("results", "encoder", "summarizer"):
        shutil.rmtree(name)
    found = load(f"exports/{kind}").predict_proba(answers["texts"])
    np.testing.assert_allclose(found, answers["probabilities"][kind], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_the_results_export_a_model_as_good_as_they_did(kind):
    earlier, new = load(f"exports/{kind}"), reviews(60, cues=8, seed=2)
    named = {key: earlier.manifest["studied_as"][key] for key in ("strategy", "classifier")}
    manifest = export(Path("results/old"), Path("again"), **named)
    assert (manifest["recipe"]["limit"], list(manifest["recipe"]["pooling"])) == (None, ["mean"])  # as it was measured
    before, after = ((model.predict(new["text"]) == new["label"]).mean() for model in (earlier, load("again")))
    assert after > before - 0.1


def test_the_results_redraw_with_the_same_tables_and_figures():
    results = Path("results/old")
    tables = {file.name: file.read_text() for file in results.glob("tables/*.csv")}
    figures, ranking = {file.name for file in results.glob("figures/[!.]*")}, (results / "ranking.txt").read_text()
    for name in ("tables", "figures"):
        shutil.rmtree(results / name)
    longstory("figures", results)
    assert {name: (results / "tables" / name).read_text() for name in tables} == tables
    assert figures <= {file.name for file in results.glob("figures/*")}
    scores = re.compile(r"-?\d\.\d{3} \(.*\).*", re.MULTILINE)  # each with its interval, its test and its verdict
    before, after = (
        [line.split() for line in scores.findall(text.partition("Intervals")[0])]
        for text in (ranking, (results / "ranking.txt").read_text())
    )
    assert after == before != []


@pytest.mark.parametrize("file", ["longstory.json", "tokenizer.json", "learned.safetensors", "model/model.safetensors"])
def test_a_cut_off_export_says_so(file):
    path = Path("exports/linear", file)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(LongstoryError, match=f"{file} is missing or cut off"):
        load("exports/linear")
