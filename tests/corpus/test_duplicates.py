from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from longstory.corpus.duplicates import copies, near_copies


def shingles(words):
    return set(zip(*(words[n:] for n in range(5)), strict=False))


def jaccard(a, b):
    return len(a & b) / len(a | b)


@pytest.mark.parametrize("length", [8, 30, 200, 2000])
@pytest.mark.parametrize("space", [" ", ""], ids=["spaced", "unspaced"])
def test_pairs_at_the_threshold_are_found_and_distant_ones_are_not(length, space):
    rng = np.random.default_rng(length)
    vocabulary = np.array([f"w{n}" if space else chr(0x4E00 + n) for n in range(5000)])
    texts = []
    for _ in range(100):
        words, fresh = rng.choice(vocabulary, (2, length)).tolist()
        near = words + fresh[: (length - 4) // 4]
        far = fresh[: length // 2] + words[: length // 2]
        assert jaccard(shingles(words), shingles(near)) >= 0.8
        texts += map(space.join, (words, near, far))
    clusters = near_copies(texts).reshape(-1, 3)
    assert (clusters[:, 0] == clusters[:, 1]).all()
    assert len(np.unique(clusters)) == 200


def test_shared_boilerplate_neither_joins_texts_nor_hides_a_pair():
    rng = np.random.default_rng(0)
    footer = [f"legal{n}" for n in range(130)]
    texts = [[*map(str, rng.integers(10**6, size=70)), *footer] for _ in range(500)]
    clusters = near_copies([" ".join(words) for words in texts + [words[20:] for words in texts[-50:]]])
    assert len(set(clusters[:500])) == 500
    assert (clusters[450:500] == clusters[500:]).all()


def test_very_short_texts_match_only_their_like():
    texts = ["Good film", "good  film!", "bad film", "film", "👍", "👎"]
    assert near_copies(texts).tolist() == [0, 0, 1, 2, 3, 4]
    assert len(set(near_copies([f"text {n}" for n in range(5000)]))) == 5000
    assert len(near_copies([])) == 0


def test_every_near_copy_in_a_real_corpus_is_found(corpora):
    texts = pd.read_csv(next((corpora / "as-saved").glob("*.csv")), sep=";", encoding="cp1252")["berita"]
    sets, clusters = [set(map(hash, shingles(text.lower().split()))) for text in texts], near_copies(texts)
    pairs = [
        (a, b)
        for a, b in combinations(range(len(sets)), 2)
        if 0.8 <= len(sets[a]) / len(sets[b]) <= 1.25 and jaccard(sets[a], sets[b]) >= 0.8
    ]
    assert len(pairs) > 90
    assert all(clusters[a] == clusters[b] for a, b in pairs)


def test_copies_are_told_apart_by_their_middle_and_not_by_spacing_or_the_form_of_an_accent():
    edge = "the same ten words stand at both of the ends "
    middles = ["café", "tea", "\tcafe\u0301\xa0\n", "ca fé", "tea "]
    assert copies([f"{edge}{middle} {edge}" for middle in middles] + ["café", " cafe\u0301"]).tolist() == [
        0,
        1,
        0,
        2,
        1,
        3,
        3,
    ]
