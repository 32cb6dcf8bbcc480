import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reviews import CUES, reviews

from longstory import TextGuide

TEXT = "a b c d e f g h i j k l m n o p q r s t u v w x y z"


def guide(text, words, **parameters):
    strategy = TextGuide(**{"neighbours": 1, "head": 0, **parameters})
    strategy._follow(words)
    return strategy.transform([text])[0]


@pytest.mark.parametrize(
    ("words", "parameters", "expected"),
    [
        (["t", "h"], {"budget": 6}, "s t u g h i"),
        (["t", "h"], {"budget": 6, "order": "document"}, "g h i s t u"),
        (["t", "h"], {"budget": 10, "head": 0.2, "tail": 0.2}, "a b s t u g h i y z"),
        (["t"], {"budget": 5, "neighbours": 2}, "r s t u v"),
        (["absent", "t"], {"budget": 6}, "s t u a b c"),  # what is left is filled from the start
        (["h", "i"], {"budget": 4}, "g h i j"),  # overlapping windows repeat nothing
        (["a", "z"], {"budget": 4}, "a b y z"),  # a hit at either end still has its window
        (["t", "h"], {"budget": 4}, "s t u h"),  # the last window shrinks to its word
        (["t"], {"budget": 20, "threshold": 1.3}, TEXT[:39]),  # 26 words are 1.3 times 20
        (["x"], {"budget": 20, "threshold": 1.2}, "w x y " + TEXT[:33]),
    ],
)
def test_the_papers_algorithm_by_eye(words, parameters, expected):
    assert guide(TEXT, words, **parameters) == expected


@pytest.mark.parametrize(
    ("occurrences", "expected"),
    [(1, "1 bad 2 7 dull 8 0 3 Bad!"), (2, "1 bad 2 3 Bad! 4 7 dull 8"), ("all", "1 bad 2 3 Bad! 4 5 BAD 6")],
)
def test_occurrences_match_in_any_case_and_beside_punctuation(occurrences, expected):
    text = "0 1 bad 2 3 Bad! 4 5 BAD 6 7 dull 8 9"
    assert guide(text, ["bad", "dull"], budget=9, occurrences=occurrences) == expected


def test_a_tenth_of_510_is_51():
    kept = guide(" ".join(f"w{n}" for n in range(900)), ["w700"], budget=510, head=0.1).split()
    assert kept[50:53] == ["w50", "w699", "w700"]


@given(
    words=st.lists(st.sampled_from(["aa", "bb", "cc", "dd", "aa-bb", "ee"]), min_size=1, max_size=80),
    listed=st.permutations(["aa", "bb", "cc", "zz"]),
    parameters=st.fixed_dictionaries({
        "budget": st.integers(1, 40),
        "neighbours": st.integers(0, 8),
        "occurrences": st.sampled_from([1, 2, 5, "all"]),
        "head": st.floats(0, 0.5),
        "tail": st.floats(0, 0.5),
        "threshold": st.floats(1, 1.5),
        "order": st.sampled_from(["importance", "document"]),
    }),
)  # fmt: skip
def test_any_parameters_fill_the_budget_with_no_repeat_and_no_empty_window(words, listed, parameters):
    numbered = [f"{word}/{place}" for place, word in enumerate(words)]
    strategy = TextGuide(**parameters)
    strategy._follow(listed)
    (shortened,) = strategy.shorten([" ".join(numbered)])
    kept = shortened.text.split()
    assert len(kept) == len(set(kept)) == min(parameters["budget"], len(words))
    assert set(kept) <= set(numbered)
    assert (shortened.spans[:, 1] > shortened.spans[:, 0]).all()


@pytest.mark.parametrize("ranking", ["xgboost", "tree_shap", "kernel_shap"])
def test_each_ranking_finds_the_words_that_tell_many_classes_apart_in_any_script(ranking):
    cues = ["अच्छा", "плохо", "καλός", "buruk", "جيد", "좋다"]
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 6
    texts = [" ".join([*(f"w{n}" for n in rng.integers(30, size=20)), cues[label].upper() + "!"]) for label in labels]
    strategy = TextGuide(ranking=ranking, budget=1, neighbours=0).fit(texts, labels)
    assert set(list(strategy.ranks_)[:6]) == set(cues)
    assert strategy.transform(texts[:6]) == [cue.upper() + "!" for cue in cues]


def test_the_list_holds_the_most_informative_words_and_a_random_order_follows_its_seed():
    data = reviews(200)
    first, again, other = (
        list(TextGuide(size=10, ranking="random", seed=seed).fit(data["text"], data["label"]).ranks_)
        for seed in (1, 1, 2)
    )
    assert set(first) == {*CUES["pos"], *CUES["neg"]}
    assert first == again != other


def test_tuning_leaves_settings_that_waste_the_budget():
    data = reviews(150, where=(0.3, 0.7), cues=2)
    wasteful = {"budget": 10, "head": 1.0}
    assert not any(
        cue in " ".join(TextGuide(**wasteful).fit_transform(data["text"], data["label"])) for cue in CUES["pos"]
    )
    tuned = TextGuide(**wasteful, tune=True).fit(data["text"], data["label"])
    assert tuned.chosen_["head"] < 1
    kept = tuned.transform(reviews(40, where=(0.3, 0.7), cues=2, seed=1)["text"][::2])
    assert np.mean([any(cue in text for cue in CUES["pos"]) for text in kept]) > 0.9
