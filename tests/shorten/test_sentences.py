import numpy as np
import pytest
from reviews import CUES, noise, reviews
from sklearn.base import clone

from longstory import Evidence, Extractive, Position
from longstory.shorten.extractive import Cosines
from longstory.shorten.random import RandomSentences
from longstory.shorten.sentences import Sentences


def sentences(text, **options):
    (document,) = Position().measure([text])
    return Sentences(document, **options)


def test_sentences_are_found_past_accents_and_hard_wrapped_lines():
    assert sentences("Él llegó ayer. It rained\nall day! Fine").edges.tolist() == [0, 3, 7, 8]


def test_text_without_punctuation_is_cut_into_even_pieces():
    assert sentences("word " * 25, longest=10).edges.tolist() == [0, 8, 16, 25]


def test_cosines_are_those_of_the_full_matrix():
    parts = ["red fox runs", "red red hen", "blue hen runs fast", "nothing shared"]
    vocabulary = sorted(set(" ".join(parts).split()))
    counts = np.array([[part.split().count(word) for word in vocabulary] for part in parts])
    weights = np.where(counts, 1 + np.log(counts.clip(1)), 0) * np.log(5 / (counts > 0).sum(axis=0))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    vector = np.array([1.0, 2, 3, 4])
    ours = Cosines(sentences(". ".join(part.capitalize() for part in parts))).times(vector)
    np.testing.assert_allclose(ours, (weights @ weights.T - np.eye(4)) @ vector, atol=1e-12)


@pytest.mark.parametrize("method", ["centrality", "textrank"])
def test_the_central_sentence_is_kept_but_not_its_repeat(method):
    text = "Lunch was late. Rivers flood towns. Rivers flood towns. Rivers feed farms. Farms need rain. We went home."
    assert Extractive(budget=6, method=method, redundancy=0).transform([text]) == [
        "Rivers flood towns. Rivers flood towns."
    ]
    (varied,) = Extractive(budget=6, method=method, redundancy=0.6).transform([text])
    assert varied.count("Rivers flood towns.") == 1
    assert "arms" in varied


def test_random_sentences_depend_on_the_seed_and_the_document_alone():
    texts = reviews(6)["text"].tolist()
    strategy = RandomSentences(budget=14)
    assert strategy.transform(texts)[3:] == strategy.transform(texts[3:])
    assert strategy.transform(texts) != RandomSentences(budget=14, seed=1).transform(texts)


@pytest.mark.parametrize("punctuated", [True, False])
def test_evidence_finds_the_passage_that_decides_the_label(punctuated):
    train, test = (reviews(100, words=200, where=(0.3, 0.9), cues=2, seed=seed) for seed in (0, 1))
    texts = [part["text"] if punctuated else part["text"].str.replace(".", "") for part in (train, test)]
    kept = Evidence(budget=30).fit(texts[0], train["label"]).transform(texts[1])
    assert (
        np.mean([any(cue in text for cue in CUES[label]) for text, label in zip(kept, test["label"], strict=True)])
        > 0.9
    )


def test_evidence_shortens_a_training_document_without_its_own_label_or_its_groups():
    data = noise(100)
    labels, groups = data["label"].to_numpy(), np.arange(100) // 10
    flipped = np.where(groups == 0, np.where(labels == "a", "b", "a"), labels)
    strategy = Evidence(budget=20)
    before, after = (
        [each.text for each in clone(strategy).fit_shorten(data["text"], y, groups)] for y in (labels, flipped)
    )
    assert before[:10] == after[:10]
    assert before[10:] != after[10:]
