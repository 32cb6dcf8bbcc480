"""Files as other programs saved them, which lie beside the repository."""

import pytest

from longstory.cli.inspect import read_labelled
from longstory.corpus.profile import profile


def each(count):
    return {"garden": count, "engine": count}


CLASSES = {
    "saved/single-quotes.csv": each(2),
    "saved/backslash-quotes.csv": each(1),
    "saved/loose-quotes.tsv": {"a": 2, "b": 2},
    "saved/label-case.csv": {"garden": 3, "engine": 2},
    "saved/hidden-sheet.xlsx": {"x": 1},
    **dict.fromkeys(["saved/text-named-extract.csv", "saved/tickets.csv", "saved/stray-cell.xlsx"], each(12)),
    "saved/split-by-suffix": each(12),
    "saved/split-with-strays": each(15),
    **dict.fromkeys(["exports/label-studio.json", "exports/argilla.json", "exports/fasttext.txt"], each(12)),
    **dict.fromkeys(["exports/class-label.parquet", "exports/save-to-disk"], each(12)),
    "exports/shards": each(18),
    "exports/prodigy.jsonl": {"GARDEN": 11, "ENGINE": 11},
    "exports/spacy-cats.jsonl": {"GARDEN": 8, "ENGINE": 8, "KITCHEN": 8},
    "several-labels/doccano.csv": each(20),
    **dict.fromkeys(["several-labels/label-studio.csv", "several-labels/fasttext.txt"], each(12) | {"kitchen": 6}),
}


@pytest.fixture
def cases(corpora):
    if not (folder := corpora.parent / "cases").is_dir():
        pytest.skip("the saved cases are not beside this clone")
    return folder


@pytest.mark.parametrize("name", CLASSES)
def test_the_classes_and_the_split(cases, name):
    facts = profile(read_labelled(cases / name, None, None)[0])
    assert facts["classes"] == CLASSES[name]
    assert bool(facts["split"]) == ("split" in name or "shards" in name)


@pytest.mark.parametrize(("language", "encoding"), [("polish", "cp1250"), ("arabic", "cp1256")])
def test_the_script(cases, found, language, encoding):
    path = cases / f"saved/{language}-{encoding}.csv"
    assert all(text in path.read_text(encoding) for text in found(path, "text"))
