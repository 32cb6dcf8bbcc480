import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from reviews import CUES, noise, reviews
from studies import longstory, run, study

from longstory import LongstoryError
from longstory.cli import compare
from longstory.cli.commands import app
from longstory.cli.inspect import read_labelled
from longstory.cli.task import survey
from longstory.study.classifier import ENGLISH, MULTILINGUAL


def call(capsys, *arguments):
    app(list(map(str, arguments)), result_action="return_value")
    return capsys.readouterr().out


def lines(capsys, *arguments):
    return pd.DataFrame(map(json.loads, call(capsys, *arguments).splitlines()))


def test_the_package_and_its_help_import_nothing_heavy():
    program = "import sys, longstory.cli.commands; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "sklearn", "torch", "snakemake"} & set(loaded)
    assert "compare" in longstory("--help").stdout


def test_inspect_counts_documents_before_duplicates_go(here, capsys):
    data = reviews(10)
    pd.concat([data, data[:2], data[:1].assign(text="")]).drop(columns="id").to_csv("d.csv", index=False)
    facts = json.loads(call(capsys, "inspect", "d.csv", "--json"))
    assert (facts["documents"], facts["classes"], facts["duplicates"]) == (12, {"pos": 6, "neg": 6}, 2)
    assert "12 of 13 rows" in call(capsys, "inspect", "d.csv")


def test_shorten_needs_no_labels_for_a_position_and_keeps_every_row_in_order(here, capsys):
    Path("d.jsonl").write_text(
        '{"id": "b", "text": "one two three"}\n{"id": "a", "text": ""}\n{"id": "c", "text": "é"}\n'
    )
    shortened = lines(capsys, "shorten", "d.jsonl", "--strategy", "tail", "--budget", 2)
    assert shortened.to_numpy().tolist() == [["b", "two three"], ["a", ""], ["c", "é"]]


def test_shorten_counts_a_models_tokens(here, capsys, tiny_encoder):
    Path("d.csv").write_text("text\nthe xyz film is good\n")
    assert (
        lines(capsys, "shorten", "d.csv", "--strategy", "head", "--budget", 5, "--model", tiny_encoder)["text"][0]
        == "the xyz film"
    )


@pytest.mark.parametrize("strategy", ["text_guide", "evidence"])
def test_shorten_never_lets_a_document_see_its_own_label(strategy, here, capsys):
    data, results = noise(60), []
    for label in ("a", "b", ""):
        data.loc[0, "label"] = label
        data.to_csv("d.csv", index=False)
        results.append(lines(capsys, "shorten", "d.csv", "--strategy", strategy, "--budget", 12)["text"])
    assert results[0][0] == results[1][0]
    assert not results[0].equals(results[1])
    assert len(results[2]) == 60


def test_shorten_can_learn_from_one_file_and_apply_to_another(here, capsys):
    reviews(100).to_csv("train.csv", index=False)
    reviews(10, seed=1)[["text"]].to_csv("new.csv", index=False)
    kept = lines(capsys, "shorten", "new.csv", "--strategy", "text_guide", "--budget", 8, "--fit-on", "train.csv")[
        "text"
    ]
    assert kept.str.contains("|".join(CUES["pos"] + CUES["neg"])).all()


def propose(path="My Reviews.csv"):
    read = read_labelled(Path(path), None, None)
    chosen = compare.propose(survey(*read, Path(path), None, model=None, budget=None, name=None))
    return chosen, yaml.safe_load(chosen.read_text())


def test_compare_chooses_by_language_and_length_and_keeps_an_edited_study(here, imdb):
    imdb[:60].rename(columns={"text": "Review", "label": "Stars"})[["Review", "Stars"]].to_csv(
        "My Reviews.csv", index=False
    )
    path, chosen = propose()
    assert (path.name, chosen["budgets"], chosen["classifiers"][0]["model"]) == (
        "my-reviews.yaml",
        [128],
        ENGLISH,
    )
    assert propose()[0] == path
    path.write_text("edited")
    assert propose()[0].name == "my-reviews-2.yaml"
    assert path.read_text() == "edited"


@pytest.mark.parametrize(
    "sentence",
    [
        "今天天气很好我们去公园散步吧。",
        "Het was een mooie dag in de stad en we gingen naar het park. ",
        "Pemerintah akan membahas aturan itu besok. ",
    ],
)
def test_compare_takes_a_multilingual_model_for_other_languages(sentence, here):
    pd.DataFrame(
        {"text": [" ".join(f"{sentence}{n}{k}" for k in range(50)) for n in range(20)], "label": ["a", "b"] * 10}
    ).to_csv("d.csv", index=False)
    _, chosen = propose("d.csv")
    assert (chosen["budgets"], chosen["classifiers"][0]["model"]) == ([128], MULTILINGUAL)


def test_compare_sets_aside_a_class_that_cannot_be_tested_and_keeps_an_own_test_set_out(here):
    data = reviews(60).assign(split=["train"] * 40 + ["test"] * 20)
    data.loc[0, "label"] = "lone"
    data.to_csv("d.csv", index=False)
    _, chosen = propose("d.csv")
    assert (chosen["datasets"][0]["without_classes"], chosen["datasets"][0]["test"], chosen["folds"]) == (
        ["lone"],
        True,
        5,
    )
    longstory("run", "d.yaml", "--", "folds")
    assert len(pd.read_parquet(next(Path("results/cache/filter").rglob("documents.parquet")))) == 39


def test_a_fault_is_a_line_with_no_traceback(here):
    done = longstory("compare", "absent.csv", check=False)
    assert done.returncode == 1
    assert "absent.csv" in done.stderr
    assert len(done.stderr.splitlines()) <= 2


def test_compare_never_writes_over_another_files_results(here):
    for folder in ("2023", "2024"):
        Path(folder).mkdir()
        reviews(20).to_csv(f"{folder}/reviews.csv", index=False)
    assert [propose(f"{folder}/reviews.csv")[1]["name"] for folder in ("2023", "2024", "2023")] == [
        "reviews",
        "reviews-2",
        "reviews",
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"name: a\n b: c", "at line 2"), (b"name: caf\xe9", "not UTF-8"), (b"", "no settings")]
)
def test_a_broken_study_file_is_named_wherever_it_stands(content, message, here, capsys):
    Path("s.yaml").write_bytes(content)
    with pytest.raises(LongstoryError, match=message):
        call(capsys, "run", "--cores", "1", "s.yaml")


@pytest.mark.parametrize("strategy", ["head", "evidence"])
def test_shorten_writes_a_line_for_each_row_blank_ones_too(strategy, here, capsys):
    data = reviews(20).drop(columns="id")
    data.loc[[2, 7]] = ""
    data.to_csv("d.csv", index=False)
    found = lines(capsys, "shorten", "d.csv", "--strategy", strategy, "--budget", 200)
    assert found.to_dict("list") == {"id": [str(row + 1) for row in range(20)], "text": data["text"].tolist()}


def test_a_test_set_of_one_group_that_training_shares_is_scored_with_a_caution(here):
    data = reviews(50).assign(split=["train"] * 40 + ["test"] * 10, group=[*map(str, range(40)), *["0"] * 10])
    results = run(study(data, datasets={"name": "data", "path": "data.csv", "test": True}), "all")
    said = " ".join((results / "ranking.txt").read_text().split())
    assert "10 test documents share a group" in said and "too alike to say how surely" in said


def test_compare_refuses_a_test_set_with_other_labels_at_once(here, capsys):
    reviews(20).to_csv("d.csv", index=False)
    reviews(10, seed=1).assign(label=[0, 1] * 5).to_csv("t.csv", index=False)
    with pytest.raises(LongstoryError, match="not among those learned: 'pos', 'neg'"):
        call(capsys, "compare", "d.csv", "--test", "t.csv")
