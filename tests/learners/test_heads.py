"""The ridge heads, their blend, and the rule for stopping."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import matthews_corrcoef
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from longstory.classify.classifier import Context
from longstory.classify.tfidf import TfidfClassifier
from longstory.learners import ridge, wording
from longstory.learners.blend import Blend
from longstory.learners.decision import Decision
from longstory.learners.examples import Examples
from longstory.learners.stopping import Stopping
from longstory.learners.wording import Wording


def given(*arguments):
    return Examples.of(*arguments)[0]


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("kind", ["vectors", "words"])
def test_held_out_scores_are_those_of_refitting_without_each_group(kind, balanced, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", [0.7])
    rng = np.random.default_rng(0)
    labels, groups = rng.choice(3, 60, p=[0.5, 0.3, 0.2]), np.r_[[0] * 12, [1] * 3, 2:47]
    X = (rng.random((60, 6)) + np.eye(6)[labels]).astype(np.float32)
    examples = given(None, labels, np.zeros(60, bool), groups, balanced)
    if kind == "vectors":
        (head, found), scaled = ridge.ridge_on_vectors(X, examples, np.arange(60)), X / X.std(axis=0) / 6**0.5
    else:
        (head, found), scaled = ridge.ridge_on_words(sparse.csr_array(X), examples), X

    def refitted(rows):
        return Ridge(0.7).fit(scaled[rows], np.eye(3)[labels[rows]], examples.weights[rows]).predict(scaled)

    np.testing.assert_allclose(head.scores(X), refitted(groups >= 0), atol=1e-3)
    np.testing.assert_allclose(found, [refitted(groups != group)[row] for row, group in enumerate(groups)], atol=1e-3)


def test_a_blend_gives_no_weight_to_a_useless_head_and_finds_a_useful_ones_scale():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4000, 3))
    labels = (rng.random((4000, 1)) > softmax(2 * logits, axis=1).cumsum(axis=1)).sum(axis=1)
    blend = Blend.fit([logits, rng.normal(size=logits.shape)], Examples.without_dev(None, labels)[0], np.arange(4000))
    np.testing.assert_allclose(blend.weights, [2, 0], atol=0.1)


@pytest.mark.parametrize("most_exact", [2500, 100], ids=["exact", "on dev"])
def test_the_model_of_words_is_the_equal_of_linearsvc(imdb, most_exact, monkeypatch):
    monkeypatch.setattr(wording, "MOST_EXACT", most_exact)
    texts, labels = imdb["text"][:1600].tolist(), (imdb["label"][:1600] == "pos").to_numpy(int)
    theirs = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(texts[:600], labels[:600]).predict(texts[600:])
    ours = TfidfClassifier(None, Context())
    features = ours.read(texts, texts).features
    ours.fit(given(features[np.arange(600)], labels[:600], np.arange(600) % 10 == 0, np.arange(600)), 0)
    found = ours.predict_proba(features[np.arange(600, 1600)]).argmax(axis=1)
    assert (found == labels[600:]).mean() > (theirs == labels[600:]).mean() - 0.01


def test_each_view_counts_what_scikit_learn_does():
    texts = ["The cat sat; the cat ran.", "", "the  dog"]
    views = {"words": {}, "pairs": {"ngram_range": (2, 2)}, "characters": {"analyzer": "char", "ngram_range": (4, 4)}}
    for view, counts in Wording.of(texts).counts.items():
        theirs = TfidfVectorizer(use_idf=False, norm=None, **views[view]).fit_transform(texts)
        np.testing.assert_array_equal((counts @ counts.T).toarray(), (theirs @ theirs.T).toarray())


@pytest.fixture
def stopping():
    """Each of four stages reads 100 more tokens, and adds as much evidence."""
    evidence = np.random.default_rng(0).normal(2, 2, size=(4, 3000)).cumsum(axis=0)
    tokens = np.repeat([0, 100, 200, 300], 3000).reshape(4, -1)
    return Stopping.fit(np.stack([0 * evidence, evidence], axis=-1), tokens, np.ones(3000))


def test_stopping_later_reads_more_and_in_the_end_loses_nothing(stopping):
    assert (np.diff(stopping.tokens) >= 0).all()
    assert (stopping.tokens[0], stopping.tokens[-1], stopping.losses[-1]) == (0, 300, 0)
    assert stopping.losses[0] == pytest.approx(0.159 - 0.023, abs=0.02)  # the normal tails at one and two deviations


@pytest.mark.parametrize("budget", [1, 40, 150])
def test_a_mean_budget_is_kept_on_new_documents(stopping, budget):
    evidence, reading, spent = np.random.default_rng(1).normal(2, 2, size=(4, 20_000)).cumsum(axis=0), True, 0
    for stage in range(3):
        logits = np.stack([0 * evidence[stage], evidence[stage]], axis=-1)
        reading = reading & ~stopping.settled(stage, logits, stopping.level(0, budget))
        spent += 100 * reading.mean()
    assert spent == pytest.approx(budget, abs=8)


def drawn(count, share, seed):
    """Labels, and the true probabilities that they were drawn from."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(count) < share).astype(int)
    logits = 2.5 * (rng.normal(2.5 * labels) - 1.25) + np.log(share / (1 - share))
    return labels, softmax(np.column_stack([0 * logits, logits]), axis=1)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("sharpness", [0.3, 3])
def test_calibration_gives_back_the_true_probabilities(sharpness, balanced):
    labels, true = drawn(4000, 0.2, 0)
    examples = given(None, labels, np.zeros(4000, bool), np.arange(4000), balanced)
    stated = softmax(sharpness * np.log(true * examples.class_weights), axis=1)
    decision = Decision.fit(stated, examples, np.arange(4000), "accuracy")
    assert np.abs(decision.calibrate(stated) - true).mean() < 0.02
    assert (decision.answer(true).argmax(axis=1) == true.argmax(axis=1)).all()


def test_the_answer_leans_toward_a_rare_class_where_that_raises_the_metric():
    (labels, true), (new, said) = drawn(5000, 0.01, 0), drawn(200_000, 0.01, 1)
    decision = Decision.fit(true, given(None, labels, np.zeros(5000, bool), np.arange(5000)), np.arange(5000), "mcc")
    assert (
        matthews_corrcoef(new, decision.answer(said).argmax(axis=1))
        > matthews_corrcoef(new, said.argmax(axis=1)) + 0.02
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_rare_class_is_answered_even_where_it_is_never_the_likeliest(seed):
    rng, labels = np.random.default_rng(seed), (np.arange(400) < 20).astype(int)
    logits = 0.7 * rng.normal(labels) - 3.3
    stated = softmax(np.column_stack([0 * logits, logits]), axis=1)
    decision = Decision.fit(stated, given(None, labels, np.zeros(400, bool), np.arange(400)), np.arange(400), "mcc")
    assert decision.answer(decision.calibrate(stated))[:20, 1].any()
