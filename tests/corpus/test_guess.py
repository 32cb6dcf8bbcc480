import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

from longstory.cli.commands import app
from longstory.cli.compare import propose
from longstory.cli.inspect import read_labelled
from longstory.cli.task import survey
from longstory.corpus.columns import guess_columns, stream_texts
from longstory.corpus.read import read_corpus
from longstory.errors import LongstoryError
from longstory.study.dataset import Dataset

LONG = [f"Story number {n} runs on, and on, and nobody has been known to reach the end of it." for n in range(8)]
SHORT = [f"On story {n}" for n in range(8)]
TWO, OTHER_TWO = list("abababab"), list("ppppqqqq")


def guessed(**columns):
    return guess_columns(pd.DataFrame(columns).astype(str), Path("data.csv"), None, None)


@pytest.mark.parametrize(
    "name",
    [
        "annotator",
        "completed_by",
        "user_id",
        "projectId",
        "Unnamed: 0",
        "_view",
        "status",
        "meta.source",
        "predicted_label",
    ],
)
def test_bookkeeping_is_never_guessed_to_be_the_label(name):
    assert guessed(text=LONG, verdict=TWO, **{name: OTHER_TWO}) == ("text", "verdict")
    with pytest.raises(LongstoryError, match="Give --label"):
        guessed(text=LONG, **{name: TWO})


def test_a_rival_for_the_label_is_a_question_unless_it_gives_the_same_classes():
    with pytest.raises(LongstoryError, match="--label with one of: 'category', 'priority'"):
        guessed(text=LONG, category=TWO, priority=OTHER_TWO)
    assert guessed(text=LONG, label=TWO, priority=OTHER_TWO)[1] == "label"
    assert guessed(text=LONG, category_id=[0, 1] * 4, category=TWO)[1] == "category"


def test_a_longer_rival_for_the_text_is_a_question():
    with pytest.raises(LongstoryError, match="--text with one of: 'review', 'reply'"):
        guessed(review=LONG, reply=[text * 2 for text in LONG], label=TWO)
    assert guessed(url=[f"site/{'x' * 200}/{n}" for n in range(8)], user_review=LONG, label=TWO)[0] == "user_review"


@pytest.mark.parametrize("name", ["summary", "Extract"])
def test_a_summary_is_the_text_only_when_nothing_is_longer(name):
    assert guessed(title=SHORT, label=TWO, **{name: LONG})[0] == name
    assert guessed(story=[text * 2 for text in LONG], label=TWO, **{name: LONG})[0] == "story"


def test_a_title_joins_the_text_where_rows_would_otherwise_be_lost():
    assert guessed(subject=SHORT, body=LONG, label=TWO)[0] == "body"
    assert guessed(subject=SHORT, body=["", *LONG[1:]], label=TWO)[0] == ["subject", "body"]


def test_a_model_that_learned_from_two_columns_reads_both(save):
    path = save("Body,subject\nTwo,One\n,Three\n")
    assert next(stream_texts(path, None, 10, ["subject", "body"]))["text"].tolist() == ["One\n\nTwo", "Three"]


def test_the_mends_that_refusals_name_work_and_reach_the_study(here, capsys):
    table = pd.DataFrame({"topic": SHORT, "story": [f"£ {text}" for text in LONG], "label": TWO})
    table.assign(extract=["Not in it.", *LONG[1:]]).to_csv("d.csv", index=False, encoding="cp1252")
    typed = ["inspect", "d.csv", "--json", "--text", "topic", "--text", "story", "--encoding", "cp1252"]
    with pytest.raises(LongstoryError, match="--ignore extract"):
        app(typed, result_action="return_value")
    app([*typed, "--ignore", "extract"], result_action="return_value")
    assert json.loads(capsys.readouterr().out)["text_column"] == ["topic", "story"]

    read = read_labelled(here / "d.csv", ["topic", "story"], None, "cp1252", ["extract"])
    study = propose(survey(*read, here / "d.csv", None, model=None, budget=None, name=None))
    dataset = Dataset(**yaml.safe_load(study.read_text())["datasets"][0])
    assert read_corpus(dataset, dataset.file)["text"][0] == f"{SHORT[0]}\n\n£ {LONG[0]}"
