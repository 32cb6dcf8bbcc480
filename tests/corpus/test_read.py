import json

import pandas as pd
import pytest

from longstory.corpus.columns import guess_columns, read_table
from longstory.corpus.extracts import locate
from longstory.corpus.profile import profile
from longstory.corpus.read import read_corpus
from longstory.errors import LongstoryError
from longstory.study.dataset import Reading


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **settings):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_corpus(Reading(**settings), tmp_path / name)

    return read


def test_labels_stay_as_written_and_empty_cells_stay_for_the_filter(read):
    corpus = read(" Text ,LABEL\none two, NA \n,\nthree,007\n  ,x\nfour,\n")
    assert corpus.to_dict("list") == {
        "id": ["1", "2", "3", "4"],
        "text": ["one two", "three", "", "four"],
        "label": ["NA", "007", "x", ""],
        "words": [2, 1, 0, 1],
    }


def test_optional_columns_are_found_announced_and_survive_parquet(read, caplog, tmp_path):
    content = "ID,text,label,Group,fold,summary,extract\na,One. Two.,x,g,0,Both,two.\nb,Three,y,,7,,\n"
    read(content).to_parquet(tmp_path / "corpus.parquet")
    corpus = pd.read_parquet(tmp_path / "corpus.parquet")
    assert corpus[["id", "group", "fold", "summary"]].values.tolist() == [["a", "g", 0, "Both"], ["b", "", 7, ""]]
    assert corpus["extract"].map(list).tolist() == [[5, 9], []]
    assert "'Group'" in caplog.text
    assert "group" not in read(content, group=False)
    assert "summary" not in read(content, text="summary", extract=False)


def test_named_folds_are_numbered_and_splits_take_synonyms(read):
    assert read("text,label,fold\na,x,west\nb,y,east\n")["fold"].tolist() == [2, 1]
    splits = read("text,label,set\na,x,Training\nb,y,VAL\nc,y, test\n", split="set")["split"]
    assert splits.tolist() == ["train", "dev", "test"]


def test_an_unsuitable_column_is_an_error_only_when_it_was_named(read, caplog):
    content = "id,text,label,split\n7,a,x,train\n7,b,y,train\n"
    corpus = read(content)
    assert corpus["id"].tolist() == ["1", "2"] and "split" not in corpus
    assert "not unique" in caplog.text
    with pytest.raises(LongstoryError, match="repeats '7'"):
        read(content, id="id")
    with pytest.raises(LongstoryError, match="train, test"):
        read(content, split="split")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,labl\na,x\nb,x\n", "Did you mean 'labl'"),
        ("text,label\n" + "a,positive\n" * 5 + "b,posi", "cut off"),
        ("text,label,split\na,x,train\nb,y,test\nc,y,tset\n", "row 3, the split 'tset'"),
        ("text,label,fold\na,x,1\nb,y,2\nc,y,\n", "row 3, the fold"),
        ("text,label,extract\nThe cat sat.,x,The dog sat.\n", "row 1.*not found in its text.*--ignore extract"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(LongstoryError, match=message):
        read(content)


def test_a_list_of_one_label_is_a_label(read):
    rows = [{"text": "a", "label": ["x"]}, {"text": "b", "label": 1.0}, {"text": "c", "label": "Food, drink"}]
    assert read(json.dumps(rows), "a.json")["label"].tolist() == ["x", "1", "Food, drink"]


def test_labels_that_look_alike_are_one_class_or_are_pointed_out(read, caplog):
    assert read("text,label\na,caf\u00e9\nb,cafe\u0301\n")["label"].tolist() == ["café", "café"]
    assert read("text,label\na,Good\nb,good.\n")["label"].tolist() == ["Good", "good."]
    assert "count as two classes" in caplog.text


@pytest.mark.parametrize(
    ("extract", "text", "passages"),
    [
        ("the  CAT sat. The end.", "The cat\nsat. The dog ran. The end.", ["The cat\nsat.", "The end."]),
        ("Third. First.", "First. Second. Third.", ["First.", "Third."]),
        ("Hello, world.", "Oh . Hello , world . Bye", ["Hello , world ."]),
        ("No.", "A piano. No. Yes.", ["No."]),
        ("a b c d h i j k", "a b c d e f g h i j k", ["a b c d", "h i j k"]),
        ("天气好。去公园。", "天气好。下雨了。去公园。", ["天气好。", "去公园。"]),
        ("izmir.", "İstanbul. İzmir.", ["İzmir."]),
    ],
)
def test_an_extract_is_located_in_its_source(extract, text, passages):
    spans = locate(extract, text)
    assert [text[start:end] for start, end in zip(spans[::2], spans[1::2], strict=True)] == passages


def test_a_paraphrase_is_not_an_extract():
    assert locate("the dog sat on the cat", "the cat sat on the mat with the dog") is None


def test_the_profile_counts_documents_before_duplicates_go(read):
    long = " ".join(f"w{n}" for n in range(200))
    rows = ["a,x", "a,x", "b,x", "b,y", ",x", "c,", f"{long},y", f"{long} more,y"]
    found = json.loads(json.dumps(profile(read("\n".join(["text,label", *rows])))))
    assert (found["documents"], found["classes"]) == (6, {"x": 3, "y": 3})
    counts = ("empty_texts", "empty_labels", "duplicates", "conflicts", "near_duplicates")
    assert [found[count] for count in counts] == [1, 1, 1, 2, 2]
    assert (found["words"]["min"], found["words"]["max"]) == (1, 201)
    assert (found["share_over"]["128"], found["share_over"]["256"]) == (0.3333, 0)
    assert profile(read("text,label\na,\n"))["documents"] == 0


def test_a_real_file_as_its_authors_saved_it(corpora):
    path = next((corpora / "as-saved").glob("*.csv"))
    assert guess_columns(read_table(path), path, None, None) == ("berita", "tagging")
    corpus = read_corpus(Reading(text="berita", label="tagging"), path)
    assert corpus["label"].value_counts().to_dict() == {"Valid": 372, "Hoax": 228}
    expected = pd.read_csv(path, sep=";", encoding="cp1252")["berita"].str.replace("\r\n?", "\n", regex=True)
    assert corpus["text"].tolist() == expected.tolist()


def test_groups_that_lost_their_merged_cells_are_refused(read):
    with pytest.raises(LongstoryError, match="Fill the names down"):
        read("text,label,group\na,x,Ann\nb,y,\nc,x,Bo\nd,y,\n")


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        ("Spam spam SPAM Ham Ham ham", "spam spam spam Ham Ham Ham"),
        ("1.0 1.0 1 0 0.00 -1", "1 1 1 0 0 -1"),
        ("1.0 1.5 1.50 007 7", "1.0 1.5 1.50 007 7"),
        ("C C# F# ['C']", "C C# F# C"),
    ],
)
def test_spellings_of_one_label_are_one_class(read, written, classes):
    assert (
        read("text,label\n" + "".join(f"a,{label}\n" for label in written.split()))["label"].tolist() == classes.split()
    )


def test_several_columns_are_one_text(read):
    corpus = read("Title,body,label\nOne,Two,x\n ,Three,x\nFour,,y\n,,y\n", text=["title", "body"])
    assert corpus["text"].tolist() == ["One\n\nTwo", "Three", "Four", ""]


@pytest.mark.parametrize("test", ["", "c,,test\n", "c,-1,test\n"])
def test_without_a_labelled_test_part_the_dev_part_is_tested(read, caplog, test):
    assert read(f"text,label,split\na,x,train\nb,y,validation\n{test}")["split"].tolist()[:2] == ["train", "test"]
    assert "dev part is the test set" in caplog.text


def test_a_column_named_extract_that_holds_none_is_left_unused(read, caplog):
    assert "extract" not in read("text,label,extract\nThe cat sat.,x,On cats.\nThe dog ran.,y,On dogs.\n")
    assert "does not hold passages" in caplog.text
