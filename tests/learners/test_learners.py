from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from longstory.characters import terms
from longstory.errors import LongstoryError
from longstory.learners.bag import Bag
from longstory.learners.chunks import Chunks, learn_query
from longstory.learners.examples import Examples, inner_folds
from longstory.learners.linear import WITHOUT_DEV, Linear
from longstory.learners.trees import Trees
from longstory.learners.words import WordModel
from longstory.state import restore_learned, save_learned


def examples(labels, dev=None, balanced=False):
    dev = np.zeros(len(labels), bool) if dev is None else dev
    return Examples.of(None, np.asarray(labels), dev, np.arange(len(labels)), balanced)[0]


def blobs(classes, count=150, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    return (rng.normal(size=(count, 8)) + np.eye(8)[labels] * 2).astype(np.float32), labels


@pytest.mark.parametrize("classes", [2, 3])
def test_the_xgboost_head_is_xgbclassifier(classes):
    X, y = blobs(classes)
    np.testing.assert_allclose(
        Trees.fit(X, examples(y)).predict_proba(X), XGBClassifier().fit(X, y).predict_proba(X), atol=1e-6
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_the_linear_head_is_logistic_regression_with_balanced_weights(classes):
    X, y = blobs(classes)
    X, y = X[np.r_[:150, 0:150:classes]], y[np.r_[:150, 0:150:classes]]
    theirs = LogisticRegression(alpha=1 / WITHOUT_DEV, class_weight="balanced").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(Linear.fit(X, examples(y, balanced=True)).predict_proba(X), theirs, atol=2e-3)


def test_a_model_of_many_words_and_classes_is_the_same_logistic_regression():
    y = np.arange(300) % 30
    X = sparse.random_array((300, 14_000), density=0.002, rng=0) + sparse.eye_array(30, 14_000, format="csr")[y]
    theirs = LogisticRegression(alpha=1 / WITHOUT_DEV, tol=1e-6).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(Linear.fit(X.tocsr(), examples(y)).predict_proba(X), theirs, atol=0.01)


def test_dev_chooses_a_firm_penalty_for_noise_and_a_loose_one_for_signal():
    rng, y, dev = np.random.default_rng(0), np.arange(400) % 2, np.arange(400) >= 200
    X = rng.normal(size=(400, 100)).astype(np.float32)
    assert Linear.fit_standardised(X, examples(y, dev)).predict_proba(X).max(axis=1).mean() < 0.6
    X[:, 0] += 8 * y
    assert Linear.fit_standardised(X, examples(y, dev)).predict_proba(X).max(axis=1).mean() > 0.95


def test_the_word_model_is_tfidf_with_logistic_regression(imdb):
    data = imdb[imdb["text"].map(str.isascii)][:150]
    train, test, y = (data["text"][:100], data["text"][100:], np.unique(data["label"][:100], return_inverse=True)[1])
    theirs = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(alpha=1 / WITHOUT_DEV)).fit(train, y)
    ours = WordModel.fit(replace(examples(y), features=Bag.of(train)))
    np.testing.assert_allclose(ours.predict_proba(Bag.of(test)), theirs.predict_proba(test), atol=2e-3)
    bag = Bag.of(test[:1])
    support = ours.support(terms(test.iloc[0])[0]).sum() + ours.linear.bias[ours.predict_proba(bag).argmax()]
    assert 2 * support == pytest.approx(abs(theirs.decision_function(test[:1])[0]), abs=0.02)


def test_chunks_pool_by_document():
    chunks = Chunks(np.array([[1, 8], [3, 2], [5, 5], [0, 1], [2, 4], [4, 1]], np.float32), np.array([2, 1, 3]))
    np.testing.assert_allclose(chunks.attend(np.zeros(2)), [[2, 5], [5, 5], [2, 2]])
    np.testing.assert_allclose(chunks[np.array([2, 0])].max(), [[4, 4], [3, 8]])


def test_attention_learns_to_look_at_the_chunk_that_carries_the_label():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    vectors = rng.normal(size=(300, 6, 4)).astype(np.float32)
    vectors[:, 3, 0], vectors[:, 3, 1] = 4, 2 * y - 1
    chunks = Chunks(vectors.reshape(-1, 4), np.full(300, 6))
    assert chunks.attention(learn_query(chunks, examples(y))).reshape(300, 6)[:, 3].mean() > 0.8


def test_inner_folds_keep_groups_whole_and_hold_out_every_row_once():
    groups = np.random.default_rng(0).integers(20, size=100)
    folds = list(inner_folds(groups))
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(100))
    assert not any(set(groups[train]) & set(groups[held]) for train, held in folds)


class Learner:
    pass


def test_what_was_learned_comes_back_and_what_would_need_pickle_is_refused(tmp_path):
    saved, restored = Learner(), Learner()
    saved.plain_ = {1: ("a", 2.5), "array": [None, {"x"}]}
    saved.linear_ = Linear(np.eye(3)[:, :2], np.ones(2))
    save_learned(saved, tmp_path)
    restore_learned(restored, tmp_path)
    assert restored.plain_ == saved.plain_
    np.testing.assert_array_equal(restored.linear_.weights, np.eye(3)[:, :2])
    saved.other_ = LogisticRegression()
    with pytest.raises(LongstoryError, match="LogisticRegression, which cannot be saved"):
        save_learned(saved, tmp_path)
