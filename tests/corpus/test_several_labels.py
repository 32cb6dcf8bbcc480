"""The ways in which files give a document several labels, and folds over them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from longstory.cli.inspect import read_labelled
from longstory.cli.task import survey
from longstory.corpus.folds import make_folds
from longstory.corpus.holdout import documents_for
from longstory.errors import LongstoryError
from longstory.labels import given, indicator, written
from longstory.study.dataset import Dataset

TEXTS = ["the first text", "the second text", "the third text", "the fourth text"]
LABELS = [["cats"], ["cats", "dogs"], ["dogs"], ["cats", "dogs", "eels"]]
TABLE = pd.DataFrame({"text": TEXTS, "label": LABELS})


def labels(path, **options):
    corpus, _ = read_labelled(Path(path), None, options.pop("label", None), **options)
    assert corpus["text"].tolist() == TEXTS
    return [*map(given, corpus["label"])]


@pytest.mark.parametrize(
    "join",
    [
        repr,
        json.dumps,
        lambda own: str(np.array(own)),
        lambda own: str(set(own)),
        lambda own: str(tuple(own)),
        *(each.join for each in ("|", "#", "; ", ",")),
    ],
)
def test_in_one_cell(save, join):
    assert labels(save(TABLE.assign(label=TABLE["label"].map(join)).to_csv(index=False))) == LABELS


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_an_empty_list_is_no_label_and_a_blank_is_none_known(here, name):
    table = TABLE.assign(label=[["cats"], [], None, ["dogs"]])
    writers = {
        "a.jsonl": lambda: table.to_json(name, orient="records", lines=True),
        "a.parquet": lambda: table.to_parquet(name),
    }
    writers.get(name, lambda: table.to_csv(name, index=False))()
    assert labels(name) == [["cats"], [], "", ["dogs"]]


@pytest.mark.parametrize("printed", [str, lambda own: str(np.array(own))])
def test_lists_of_0_and_1_name_labels_by_their_places(save, printed):
    flags = [printed([int(name in own) for name in LABELS[-1]]) for own in LABELS]
    assert labels(save(TABLE.assign(label=flags).to_csv(index=False))) == [["0"], ["0", "1"], ["1"], ["0", "1", "2"]]


@pytest.mark.parametrize(
    ("trained", "tested", "meant"),
    [
        (["C", "C#", "C#;Java", "Java"], ["c#;Java", "C;C#"], [["C#", "Java"], ["C", "C#"]]),
        (["Arts, culture|Law", "Law", "Arts, culture", "Law"], ["Arts, culture", "law"], [["Arts, culture"], ["Law"]]),
        (["1", "0", "1", "0"], ["1.0", "0"], ["1", "0"]),
    ],
)
def test_a_test_files_labels_are_read_in_the_training_files_terms(save, trained, tested, meant):
    path = save(TABLE.assign(label=trained).to_csv(index=False))
    test = save(pd.DataFrame({"text": ["one more", "and another"], "label": tested}).to_csv(index=False), "test.csv")
    dataset = Dataset(name="d", path=str(path), test=str(test))
    assert [*map(given, documents_for(dataset, path).test["label"])] == meant
    assert [*map(given, documents_for(dataset, path, with_test=True).kept["label"])][4:] == meant


def test_a_column_of_0_and_1_for_each(save):
    flags = TABLE[["text"]].assign(**{name: [int(name in own) for own in LABELS] for name in LABELS[-1]})
    assert labels(save(flags.to_csv(index=False))) == LABELS
    two = save(flags.drop(columns="eels").to_csv(index=False))
    with pytest.raises(LongstoryError, match="0 and 1 for each label"):
        labels(two)
    assert labels(two, label=["cats", "dogs"]) == [own[:2] for own in LABELS]


def test_a_row_for_each_under_one_id(save):
    path = save(
        TABLE.assign(id=list("abcd"))
        .explode("label")
        .sample(frac=1, random_state=0)
        .sort_values("id")
        .to_csv(index=False)
    )
    assert labels(path) == LABELS
    assert read_labelled(path, None, None)[0]["id"].tolist() == list("abcd")


def test_a_name_that_holds_a_separator_keeps_its_meaning_and_compare_asks(save):
    written = ["Arts, culture", "Arts, crafts", "Sport", "Sport"]
    path = save(TABLE.assign(label=written).to_csv(index=False))
    assert labels(path) == labels(path, several="false") == written
    assert labels(path, several=",")[0] == ["Arts", "culture"]
    with pytest.raises(LongstoryError, match="'Arts, culture' may be one class or several"):
        survey(*read_labelled(path, None, None), path, None, model=None, budget=None, name=None)
    assert not read_labelled(path, None, None, several="false")[0].attrs


@pytest.mark.parametrize("seed", range(3))
def test_folds_spread_each_label_and_keep_groups_whole_though_a_label_has_one_document(seed):
    rng, classes = np.random.default_rng(seed), np.array(list("abcdefgh"))
    held = rng.random((1000, 8)) < np.geomspace(0.5, 0.01, 8)
    own = [written([*classes[row], *["lone"] * (number == 0)]) for number, row in enumerate(held)]
    groups = np.where(np.arange(1000) < 100, (np.arange(1000) // 2).astype(str), "")
    corpus = pd.DataFrame({"text": rng.random(1000).astype(str), "label": own, "words": 1, "group": groups})
    folds = make_folds(corpus, folds=5, dev="from_train", length_bins=None)
    fold = folds.query("part == 'test'").sort_values("row")["fold"].to_numpy()
    spread = np.array([indicator(own, classes)[fold == number].sum(axis=0) for number in range(1, 6)])
    assert (np.ptp(spread, axis=0) <= 3 + 0.2 * spread.mean(axis=0)).all()
    assert (fold[:100:2] == fold[1:100:2]).all()
    assert folds.attrs["cautions"] == ["A fold has no training document of 'lone'."]
