import pandas as pd
import pytest

from longstory.corpus import limits
from longstory.corpus.filter import filter_corpus
from longstory.errors import LongstoryError
from longstory.study.dataset import Filtering


def filtered(texts, labels, columns=(), **settings):
    corpus = pd.DataFrame({"text": list(texts), "label": list(labels), **dict(columns)})
    corpus = corpus.assign(id=(corpus.index + 1).astype(str), words=corpus["text"].str.split().str.len())
    return filter_corpus(corpus, Filtering(**settings))


def test_every_dropped_document_has_its_reason():
    texts = ["a b", "c d e", "a  b ", "f g", "f g", "", "h i", "j", "k l m n", "o p"]
    labels = ["x", "y", "x", "x", "y", "x", "", "x", "y", "z"]
    kept, dropped = filtered(texts, labels, min_words=2, max_words=3, top_classes=2)
    assert kept["id"].to_dict() == {0: "1", 1: "2"}
    assert dropped[["id", "reason", "same_as"]].values.tolist() == [
        ["3", "duplicate", "1"],
        ["4", "conflicting labels", "5"],
        ["5", "conflicting labels", "4"],
        ["6", "empty text", ""],
        ["7", "empty label", ""],
        ["8", "too short", ""],
        ["9", "too long", ""],
        ["10", "rare class", ""],
    ]


def test_a_sample_is_stratified_seeded_and_in_input_order():
    corpus = [f"text {n}" for n in range(1000)], "x" * 700 + "y" * 200 + "z" * 100
    kept, dropped = filtered(*corpus, sample=50)
    assert kept["label"].tolist() == list("x" * 35 + "y" * 10 + "z" * 5)
    assert set(dropped["reason"]) == {"not sampled"} and kept["id"][34] != "35"
    assert kept.equals(filtered(*corpus, sample=50)[0])
    assert len(filtered(*corpus, sample=5000)[0]) == 1000


def test_the_copy_in_the_test_set_is_the_one_kept():
    kept, _ = filtered("aab", "xxy", {"split": ["train", "test", "train"]})
    assert kept["id"].tolist() == ["2", "3"]


def test_groups_that_shared_a_text_stay_tied():
    kept, _ = filtered("aabcde", "xxyyxy", {"group": ["g", "h", "h", "i", "", ""]})
    assert kept["group"].tolist() == ["g", "g", "i", "", ""]


@pytest.mark.parametrize(
    ("texts", "labels", "settings", "message"),
    [
        ("ab", "xy", {"min_words": 5}, "No document is left: 2 too short. Lower `min_words`"),
        ("ab", ["", ""], {}, "No document is left: 2 empty label"),
        ("ab", "xx", {}, "only one class, 'x'"),
        (["a", "b c"], "xy", {"max_words": 1}, "only one class.*Raise `max_words`"),
        ("abcdefghijkl", "ABCDEFGHIJKL", {}, "free text"),
        ("aabb", "xyxz", {}, "4 conflicting labels.*--several-labels true"),
        ("abcdefgh", "wwxxyyzz", {}, "4 classes, over the limit of 3"),
    ],
)
def test_a_corpus_that_cannot_be_studied_is_refused(monkeypatch, texts, labels, settings, message):
    monkeypatch.setattr(limits, "CLASSES", 3)
    with pytest.raises(LongstoryError, match=message):
        filtered(texts, labels, **settings)


def test_a_test_document_stays_whatever_its_training_copy_is_labelled():
    corpus = pd.DataFrame({"id": list("1234"), "text": ["a", "b", "c", "a"], "label": list("xyxy"), "words": 1})
    corpus["split"] = ["train", "train", "train", "test"]
    assert filter_corpus(corpus, Filtering())[0]["id"].tolist() == list("234")
    assert filter_corpus(corpus, Filtering(keep_copies=True))[0]["id"].tolist() == list("1234")
