import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longstory.corpus.folds import make_folds
from longstory.errors import LongstoryError

DEVS = ["from_train", "from_heldout"]


def documents(labels, **columns):
    n = len(labels)
    words = np.random.default_rng(0).integers(10, 500, n)
    texts = [f"text {row}" for row in range(n)]
    return pd.DataFrame({"text": texts, "label": list(labels), "words": words} | columns)


def divide(kept, folds=5, dev="from_train", length_bins=None):
    table = make_folds(kept, folds=folds, dev=dev, length_bins=length_bins)
    return table.assign(label=kept["label"].to_numpy()[table["row"]])


def test_from_heldout_can_give_the_published_counts_of_the_rarest_class():
    # Category 6 in Table I of Mutasodirin and Prasojo. The bins' sizes are not published: these fit it.
    words = np.repeat([260, 261, 360, 410, 411], [9, 11, 17, 20, 21])
    kept = documents("r" * 78 + "c" * 100, words=[*words, *[300] * 100])
    table = divide(kept, dev="from_heldout", length_bins=[260, 310, 360, 410]).query("label == 'r'")
    counts = pd.crosstab(table["part"], table["fold"]).loc[["train", "dev", "test"]]
    assert counts.values.tolist() == [[60, 62, 63, 63, 64], [3, 3, 2, 2, 2], [15, 13, 13, 13, 12]]


def test_from_heldout_cuts_each_stratum_larger_parts_first_and_takes_a_quarter():
    kept = documents(np.random.default_rng(1).choice(list("abc"), 900, p=[0.7, 0.25, 0.05]))
    table = divide(kept, dev="from_heldout", length_bins=[100, 300])
    table["bin"] = pd.cut(kept["words"], [0, 100, 300, 500], labels=False).to_numpy()[table["row"]]
    for _, stratum in table.groupby(["label", "bin"]):
        for fold, part in enumerate(np.array_split(stratum["row"].unique(), 5), 1):
            parts = stratum["part"][stratum["fold"] == fold]
            assert (parts != "train").sum() == len(part)
            assert (parts == "dev").sum() == len(part) // 4


def test_from_train_balances_folds_even_with_many_small_strata():
    kept = documents([f"class {n % 40}" for n in range(280)])
    table = divide(kept, length_bins=[100, 200, 300, 400])
    assert pd.crosstab(table["fold"], table["part"]).values.tolist() == [[22, 56, 202]] * 5
    tested = table.query("part == 'test'")
    assert sorted(tested["row"]) == list(range(280))
    assert set(pd.crosstab(tested["fold"], tested["label"]).values.ravel()) == {1, 2}
    assert table.equals(divide(kept, length_bins=[100, 200, 300, 400]))


def test_folds_are_stratified_by_length():
    kept = documents("ab" * 250, words=range(500))
    tested = divide(kept).query("part == 'test'")
    assert set(pd.crosstab(tested["fold"], tested["row"] // 100).values.ravel()) == {20}


def test_groups_of_uneven_size_still_give_even_stratified_folds():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), rng.integers(1, 20, 200))
    table = divide(documents(np.where(groups % 4, "a", "b"), group=groups.astype(str)))
    shares = pd.crosstab([table["part"], table["fold"]], table["label"]) / table["label"].value_counts() * 5
    assert np.allclose(shares.loc["test"], 0.2, atol=0.02)
    assert np.allclose(shares.loc["dev"], 0.08, atol=0.03)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(30, 120), st.sampled_from(DEVS))
def test_no_group_or_near_duplicate_straddles_and_no_part_is_empty(seed, folds, n, dev):
    rng = np.random.default_rng(seed)
    groups = np.where(rng.random(n) < 0.3, "", rng.integers(n // 2, size=n).astype(str))
    kept = documents(rng.permutation(list("abc" * 40)[:n]), group=groups)
    story = " ".join(map(str, range(50)))
    kept.loc[:1, "text"] = story, f"{story} again"
    table = divide(kept, folds, dev)
    assert (table.query("part != 'train'" if dev == "from_heldout" else "part == 'test'")["row"]).is_unique
    assert table["fold"].nunique() == folds
    for _, fold in table.groupby("fold"):
        parts = fold["part"].to_numpy()
        assert fold["row"].tolist() == list(range(n)) and set(parts) == {"train", "dev", "test"}
        assert parts[0] == parts[1]
        assert all(len(set(parts[groups == group])) == 1 for group in set(groups) - {""})


@pytest.mark.parametrize("dev", DEVS)
@pytest.mark.parametrize("own", [{"fold": [0, 3, 7] * 80}, {"split": ["test", "train", "train"] * 80}])
def test_own_partitions_are_followed_and_ignore_the_test_labels(own, dev):
    kept = documents("ab" * 120, **own)
    table = divide(kept, dev=dev)
    assert set(table["fold"]) == set(own.get("fold", [1]))
    first = table["part"][:240]
    assert set(first[first == "test"].index % 3) == {0} and "train" not in set(first[::3])
    assert "dev" in set(first)
    kept.loc[first == "test", "label"] = np.random.default_rng(0).choice(list("Aabcz"), (first == "test").sum())
    assert divide(kept, dev=dev)["part"][:240].equals(first)


def test_an_own_split_with_dev_is_unchanged_and_a_group_across_it_is_a_caution():
    split = ["train", "train", "dev", "test"]
    table = divide(documents("abab", split=split, group=list("ghig")))
    assert table["part"].tolist() == split
    assert table.attrs["cautions"][0].startswith("1 test documents share a group")


@pytest.mark.parametrize("own", [{"fold": [1] * 10 + [2] * 30}, {"split": ["test"] * 10 + ["train"] * 30}])
def test_near_copies_of_own_test_documents_are_not_trained_on_unless_asked(own):
    kept = documents("ab" * 20, **own)
    kept.loc[[0, 1], "text"] = [" ".join(f"{letter}{n}" for n in range(50)) for letter in "xy"]
    kept.loc[[38, 39], "text"] = (kept["text"][:2] + " again").tolist()
    table = divide(kept)
    assert table["part"][:40].tolist()[:10] == ["test"] * 10
    assert table[:40].query("part == 'unused'")["row"].tolist() == [38, 39]
    assert "left out of training" in table.attrs["cautions"][0]
    published = make_folds(kept, folds=5, dev="from_train", length_bins=None, keep_copies=True)
    assert "unused" not in set(published["part"])
    assert "flatters" in published.attrs["cautions"][0]


def test_the_smallest_corpus_still_has_a_dev_document():
    table = divide(documents("aaabbb"), folds=3)
    assert pd.crosstab(table["fold"], table["part"]).values.tolist() == [[1, 2, 3]] * 3


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        (documents("ab" * 9 + "ccc"), "Class 'c' is too rare for 5 folds.*`folds: 3`.*`top_classes: 2`"),
        (documents("ab" * 9, group=list("ghi" * 6)), "too few groups for 5 folds: 3"),
        (documents("ab" * 9, group=["g", ""] * 9), "Class 'a' is all one group"),
        (documents("ab" * 9, fold=[1, 2] * 9), "Fold 1 would train on one class only, 'b'"),
        (documents("ab" * 9, fold=[1] * 18), "Only one of your folds"),
        (documents("ab" * 9, split=["train"] * 18), "no test documents"),
        (documents("aba", split=["train", "train", "test"]), "to spare any for dev"),
    ],
)
def test_a_corpus_that_cannot_be_folded_is_refused(kept, message):
    with pytest.raises(LongstoryError, match=message):
        divide(kept)
