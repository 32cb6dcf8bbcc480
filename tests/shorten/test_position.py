import numpy as np
import pytest

from longstory import Position
from longstory.shorten.document import as_documents
from longstory.shorten.registry import build
from longstory.shorten.ruler import Ruler


def numbers(count):
    return " ".join(map(str, range(count)))


@pytest.mark.parametrize(
    ("kind", "ranges"),
    [
        ("head", [(0, 70)]),
        ("middle", [(115, 185)]),
        ("tail", [(231, 301)]),
        ("head_middle", [(0, 35), (133, 168)]),
        ("middle_tail", [(133, 168), (266, 301)]),
        ("head_tail", [(0, 35), (266, 301)]),
        ("head_middle_tail", [(0, 30), (140, 160), (281, 301)]),
    ],
)
def test_the_papers_seven_ways_to_keep_70_of_301_words(kind, ranges):
    (kept,) = build(kind, {"budget": 70}).transform([numbers(301)])
    assert kept.split() == [str(number) for start, stop in ranges for number in range(start, stop)]


def test_shares_may_be_given_as_counts():
    (kept,) = Position(head=128, tail=382, budget=510).transform([numbers(1000)])
    assert kept.split() == [str(number) for number in [*range(128), *range(618, 1000)]]


def test_the_middle_gives_way_to_the_head_and_tail():
    assert Position(head=1, middle=1, budget=8).transform([numbers(9)]) == ["0 1 2 3 4 5 6 7"]
    assert Position(middle=1, tail=1, budget=8).transform([numbers(9)]) == ["1 2 3 4 5 6 7 8"]


def test_what_is_kept_keeps_its_own_spacing():
    assert Position(budget=3).transform(["a\n\nb  c d"]) == ["a\n\nb  c"]


@pytest.mark.parametrize("kind", ["head", "tail", "head_tail"])
@pytest.mark.parametrize(
    "model", [None, "intfloat/e5-small-v2", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
)
def test_measuring_the_ends_alone_keeps_what_measuring_the_whole_does(imdb, kind, model):
    rng = np.random.default_rng(0)
    odd = ["  ", "\n\n", "x9" * 150, "長い文章です。" * 9, " " * 200, "\u200b", "né", "good", "film", "a"]
    texts = [*imdb["text"][:20], *(" ".join(rng.choice(odd, size)) for size in range(0, 200, 2))]
    for budget in (1, 7, 40):
        strategy = build(kind, {"budget": budget, "unit": "tokens" if model else "words", "tokenizer": model})
        whole = Ruler(strategy.unit, model).measure(as_documents(texts))
        ours, expected = (
            [(each.text, each.spans.tolist(), each.length) for each in strategy.shorten(given)]
            for given in (texts, whole)
        )
        assert ours == expected
    assert max(each.length for each in strategy.measure(texts[:20])) < min(each.length for each in whole[:20])
