"""Passages, and the classifier that reads them until it is sure."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reviews import reviews

from longstory.classify.classifier import Context, make_classifier
from longstory.classify.passages import cut
from longstory.classify.usage import recipe_for
from longstory.classify.vectors import Vectorizer
from longstory.learners.examples import Examples
from longstory.study.classifier import load_classifier


@given(st.text("ab é今.\n", min_size=1, max_size=2000), st.integers(8, 40))
def test_passages_hold_the_whole_text_once_in_order(text, tokens):
    pieces, spared = cut(text, tokens, 1000)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert not spared


def test_of_a_very_long_text_an_even_spread_is_read_with_both_ends():
    pieces, spared = cut(" ".join(f"w{number:06}" for number in range(10_000)), 20, 5)
    assert spared
    np.testing.assert_allclose([int(piece[1:7]) for piece in pieces], [0, 2500, 5000, 7500, 9990], atol=20)
    assert pieces[-1].endswith("w009999")


def unfitted(model, until_sure=None, **own):
    settings = load_classifier({"kind": "mix", "name": "mix", "model": model, "passage_tokens": 16, **own})
    card = {"name": model, "revision": None, "layers": 2}
    recipe = recipe_for(card, settings.model_dump())
    return make_classifier(settings, Context(card=card, recipe=recipe, until_sure=until_sure))


def fitted(classifier, data):
    texts, labels = data["text"].tolist(), (data["label"] == "pos").to_numpy(int)
    read = classifier.read(texts, texts)
    classifier.fit(Examples.without_dev(read.features, labels)[0], 0)
    return classifier


def test_where_words_say_all_the_mix_reads_no_tokens(tiny_encoder):
    classifier, new = fitted(unfitted(tiny_encoder), reviews(200, cues=8)), reviews(50, cues=8, seed=1)
    read = classifier.read(new["text"].tolist(), new["text"].tolist())
    assert (classifier.predict_proba(read.features).argmax(axis=1) == (new["label"] == "pos")).all()
    assert not classifier.spent(read, np.arange(50))[0].any()


@pytest.fixture
def hidden(monkeypatch):
    """Reviews whose words tell the label of three in five, and an encoder that can tell it of all from any passage."""
    encoded, honest = [], Vectorizer.__call__

    def telling(self, texts):
        encoded.extend(texts)
        width, signs = 32 * len(self.recipe.layers), [text.count("+") - text.count("-") for text in texts]
        return honest(self, texts) | {"vectors": [np.full(width, np.sign(sign), np.float16) for sign in signs]}

    def make(count, seed):
        data = reviews(count, cues=8, seed=seed)
        plain = data["text"].str.replace(r"good|great|fine|best|love|bad|awful|poor|worst|hate", "it", regex=True)
        marks = data["label"].map({"pos": "+", "neg": "-"})
        texts = data["text"].where(data.index % 10 < 6, plain)
        return data.assign(text=[text.replace(".", mark) for text, mark in zip(texts, marks, strict=True)])

    monkeypatch.setattr(Vectorizer, "__call__", telling)
    monkeypatch.setattr("longstory.learners.wording.MOST_CHARACTERS", {"words": np.inf})  # which pass over the marks
    return make, encoded


def test_once_restored_it_encodes_only_the_passages_that_it_needs_and_answers_as_before(tiny_encoder, hidden, tmp_path):
    (make, encoded), stopping = hidden, {"loss": 0.004, "budget": None}
    classifier, new = fitted(unfitted(tiny_encoder, stopping), make(300, 0)), make(100, 1)
    texts = new["text"].tolist()
    read = classifier.read(texts, texts)
    before, (tokens, _) = classifier.predict_proba(read.features), classifier.spent(read, np.arange(100))
    assert (before.argmax(axis=1) == (new["label"] == "pos")).mean() > 0.95
    assert (tokens[new.index % 10 >= 6] > 0).mean() > 0.8
    assert tokens.sum() < read.tokens.sum() / 4

    classifier.save(tmp_path, ["neg", "pos"])
    card = {"name": str(tmp_path / "model"), "revision": None}
    restored = make_classifier(classifier.settings, replace(classifier.context, card=card))
    restored.restore(tmp_path)
    encoded.clear()
    np.testing.assert_allclose(restored.predict_proba(restored.read(texts, texts).features), before, atol=1e-6)
    assert len(encoded) == (tokens > 0).sum()  # one passage settles it
