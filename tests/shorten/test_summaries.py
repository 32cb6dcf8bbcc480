import pytest

from longstory import Abstractive, LongstoryError
from longstory.shorten.document import Document, as_spans
from longstory.shorten.registry import build

LONG = Document(
    "One two. Three four five. Six. Seven eight.", "a", extract=as_spans([9, 25, 31, 43]), summary="w x y z"
)
SHORT = Document("One two.", "b", extract=as_spans([0, 3]), summary="w")


def test_gold_summaries_keep_their_own_length():
    assert build("gold_extractive", {"budget": 2}).transform([LONG, SHORT]) == ["Three four five. Seven eight.", "One"]
    assert build("gold_abstractive", {"budget": 2}).transform([LONG, SHORT]) == ["w x y z", "w"]


def test_within_budget_a_summary_is_cut_and_a_document_that_fits_is_left():
    extractive = build("gold_extractive", {"budget": 4, "within_budget": True})
    assert extractive.transform([LONG, SHORT]) == ["Three four five. Seven", "One two."]
    abstractive = build("gold_abstractive", {"budget": 3, "within_budget": True})
    assert abstractive.transform([LONG, SHORT]) == ["w x y", "One two."]


def test_a_generated_summary_can_be_held_to_the_budget(tiny_summarizer):
    free = Abstractive(model=tiny_summarizer, budget=3, generation={"min_length": 30, "max_length": 30})
    (summary,) = free.transform([LONG.text])
    assert len(summary.split()) > 3
    assert free.set_params(within_budget=True).transform([LONG.text]) == [" ".join(summary.split()[:3])]


def test_supplied_summaries_are_matched_by_id(tmp_path):
    (tmp_path / "s.csv").write_text("ID;Summary\nb;the second one\nz;unused words\na;the first one\n")
    supplied = build("supplied", {"path": tmp_path / "s.csv"})
    assert supplied.transform([LONG, SHORT]) == ["the first one", "the second one"]
    with pytest.raises(LongstoryError, match="no summary of 1 documents, the first being 'c'"):
        supplied.transform([Document("text", "c")])


@pytest.mark.parametrize("kind", ["gold_extractive", "gold_abstractive"])
def test_a_missing_gold_summary_is_named(kind):
    with pytest.raises(LongstoryError, match="this corpus has none"):
        build(kind, {}).transform(["plain text"])
    with pytest.raises(LongstoryError, match="the first being 'c'"):
        build(kind, {}).transform([LONG, Document("text", "c")])
