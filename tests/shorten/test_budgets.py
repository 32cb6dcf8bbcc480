"""What holds for every strategy that has a budget."""

from functools import cache
from itertools import accumulate

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reviews import reviews
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from longstory import LongstoryError, Position, Strategy, TextGuide
from longstory.shorten.counting import token_counter
from longstory.shorten.registry import KINDS, build

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SUMMARIES = {"full", "gold_extractive", "gold_abstractive", "supplied", "abstractive"}
BUDGETED = sorted(KINDS.keys() - SUMMARIES - {"until_sure"})
PIECES = [
    "good",
    "bad",
    "Great!",
    "the",
    "film.",
    "é",
    "हिन्दी",
    "今天。",
    "a-b",
    "...",
    "İ",
    " ",
    " ",
    " ",
    "\n",
    "\t ",
    "\u00a0",
]
texts = st.lists(st.sampled_from(PIECES), max_size=120).map("".join) | st.text(max_size=80)


@cache
def fitted(kind):
    train = reviews(40)
    return build(kind, {}).fit(train["text"], train["label"])


def assert_whole_words_once(text, spans):
    ordered = spans[np.argsort(spans[:, 0])]
    assert (ordered[1:, 0] >= ordered[:-1, 1]).all()
    for start, end in spans:
        assert text[start:end].strip()
        assert not text[start - 1 : start].strip() or start == 0
        assert not text[end : end + 1].strip()


@pytest.mark.parametrize("kind", BUDGETED)
@given(text=texts, budget=st.integers(1, 30))
def test_a_word_budget_is_filled_exactly_with_whole_words_and_no_repeat(kind, text, budget):
    (shortened,) = fitted(kind).set_params(budget=budget, unit="words").shorten([text])
    if len(text.split()) <= budget:
        assert shortened.text == text
    else:
        assert len(shortened.text.split()) == shortened.length == budget
        assert_whole_words_once(text, shortened.spans)


@pytest.mark.parametrize("model", [MINILM, "FacebookAI/roberta-base", "google-t5/t5-small"])
def test_a_token_budget_holds_when_the_model_tokenizes_the_result(model, imdb):
    tokenizer = AutoTokenizer.from_pretrained(model)
    sources = [*imdb["text"][:12], imdb["text"][12].replace(". ", ".\n\n  ")]
    for kind in BUDGETED:
        results = fitted(kind).set_params(budget=50, unit="tokens", tokenizer=model).shorten(sources)
        counts = [len(tokenizer(each.text, add_special_tokens=False)["input_ids"]) for each in results]
        assert counts == [each.length for each in results]
        assert max(counts) <= 50
        assert np.mean(counts) > 47
        for source, each in zip(sources, results, strict=True):
            assert_whole_words_once(source, each.spans)


@pytest.mark.parametrize("kind", BUDGETED)
@pytest.mark.parametrize("text", ["今天天气很好我们去公园吧" * 30, "x9" * 45], ids=["chinese", "one long run"])
def test_text_without_spaces_is_cut_between_tokens(kind, text, tiny_encoder):
    (shortened,) = fitted(kind).set_params(budget=20, unit="tokens", tokenizer=tiny_encoder).shorten([text])
    assert 15 <= len(AutoTokenizer.from_pretrained(tiny_encoder).tokenize(shortened.text)) <= 20


def test_a_tokenizer_saved_with_truncation_still_counts_everything(tmp_path, tiny_encoder):
    tokenizer = Tokenizer.from_file(f"{tiny_encoder}/tokenizer.json")
    tokenizer.enable_truncation(4)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    tail = Position(tail=1, budget=5, unit="tokens", tokenizer=str(tmp_path / "tokenizer.json"))
    assert tail.transform(["a a a a the film is very good"]) == ["the film is very good"]


@pytest.mark.parametrize("kind", BUDGETED)
def test_a_strategy_works_in_a_grid_search_on_a_series(kind):
    data = reviews(30).set_index(pd.Index(range(500, 530)))
    strategy = build(kind, {"budget": 8})
    assert clone(strategy).get_params() == strategy.get_params()
    pipeline = make_pipeline(strategy, TfidfVectorizer(), LinearSVC())
    name = pipeline.steps[0][0]
    search = GridSearchCV(pipeline, {f"{name}__budget": [100]}, cv=2, error_score="raise")
    assert search.fit(data["text"], data["label"]).best_score_ > 0.8


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Position(budget=0).fit(["a"]), "budget: should be greater than 0"),
        (lambda: Position(unit="tokens").transform(["a"]), "name the model"),
        (lambda: Position().transform("one text"), "list or a single column"),
        (lambda: Position().transform(["a", None]), "Item 1 is None"),
        (lambda: TextGuide().fit(["a", "b"]), "learns from labels"),
        (lambda: TextGuide(head=0.7, tail=0.7).fit(["a", "b"], [0, 1]), "together, at most 1"),
    ],
)
def test_misuse_is_named(attempt, message):
    with pytest.raises(LongstoryError, match=message):
        attempt()


def test_a_strategy_that_learns_refuses_to_shorten_before_it_has():
    with pytest.raises(NotFittedError):
        TextGuide().transform(["a"])


@pytest.mark.parametrize("kind", BUDGETED)
def test_a_word_dearer_than_the_budget_is_passed_over(kind, tiny_encoder):
    address, strategy = "https://example.org/a-long-path", fitted(kind)
    strategy.set_params(budget=9, unit="tokens", tokenizer=tiny_encoder)
    assert strategy.transform([f"{address} {'film ' * 20}{address}"]) == [" ".join(["film"] * 9)]


def test_a_strategy_of_your_own_cannot_repeat_a_word():
    class Twice(Strategy):
        def select(self, document, budget):
            return [[0, 3], [0, 3]]

    with pytest.raises(LongstoryError, match="overlap"):
        Twice(budget=2).transform(["one two three"])


@pytest.fixture(scope="module")
def bert():
    return AutoTokenizer.from_pretrained(MINILM)


@pytest.mark.parametrize("kind", ["head_middle_tail", "text_guide"])
@given(
    pieces=st.lists(st.sampled_from([*PIECES, "\x85", "\x1c", "\u0301", "[SEP]", "\u200b", "unbeliev"]), max_size=120)
)
def test_a_length_added_up_from_words_is_the_tokenizers_own_count(kind, pieces, bert):
    (shortened,) = fitted(kind).set_params(budget=12, unit="tokens", tokenizer=MINILM).shorten(["".join(pieces)])
    assert shortened.length == len(bert.tokenize(shortened.text)) <= 12


@given(sources=st.lists(texts | st.sampled_from(["", " ", "a\x85b \u0301c [SEP]😀 "]), min_size=1, max_size=5))
def test_tokens_found_word_by_word_end_where_the_tokenizer_says(sources, bert):
    offsets = bert(sources, add_special_tokens=False, return_offsets_mapping=True).offset_mapping
    expected = [list(accumulate((end for _, end in pairs), max)) for pairs in offsets]
    assert [ends.tolist() for ends in token_counter(MINILM).ends(sources)] == expected


@pytest.mark.parametrize("kind", ["evidence", "text_guide"])
def test_documents_measured_together_teach_only_what_they_would_alone(kind, imdb):
    texts, labels = imdb["text"][:60].tolist(), imdb["label"][:40]
    strategy = build(kind, {"budget": 30})
    together = strategy.measure(texts)
    expected = clone(strategy).fit(texts[:40], labels).transform(texts)
    assert strategy.fit(together[:40], labels).transform(together) == expected
