import numpy as np
import pytest
import shap
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import mutual_info_classif
from xgboost import XGBClassifier

from longstory.batching import batches
from longstory.learners.bag import Bag
from longstory.learners.trees import boost
from longstory.shorten import word_list


@pytest.fixture(scope="module", params=[2, 4], ids=["two classes", "four classes"])
def sample(request, imdb):
    """Real counts of 150 common words. The four classes are sentiment by length."""
    data = imdb[:200]
    labels = (data["label"] == data["label"][0]).to_numpy(int)
    if request.param == 4:
        labels = labels * 2 + (data["words"] > data["words"].median()).to_numpy(int)
    counts = CountVectorizer(max_features=150, max_df=0.6).fit_transform(data["text"])
    return sparse.csr_matrix(counts, dtype=np.float32), labels


def test_the_bag_is_count_vectorizers(imdb):
    texts = [text for text in imdb["text"][:100] if text.isascii()]
    theirs, ours = CountVectorizer(), Bag.of(texts)
    assert (theirs.fit_transform(texts) != ours.counts).nnz == 0
    assert ours.vocabulary.tolist() == theirs.get_feature_names_out().tolist()


def test_a_folds_rows_give_the_bag_of_that_fold_alone(imdb, tmp_path):
    Bag.of(imdb["text"][:30]).save(tmp_path / "bag")
    part, alone = Bag.load(tmp_path / "bag")[np.arange(10, 20)], Bag.of(imdb["text"][10:20])
    assert part.vocabulary.tolist() == alone.vocabulary.tolist()
    assert (part.counts != alone.counts).nnz == 0


def test_mutual_information_is_scikit_learns(sample):
    counts, labels = sample[0].astype(int), sample[1]
    ours = Bag(sparse.csr_array(counts), np.arange(150)).mutual_information(labels)
    np.testing.assert_allclose(ours, mutual_info_classif(counts, labels), atol=1e-10)


def test_a_corpus_counted_in_batches_gives_the_same_bag_and_information(imdb, monkeypatch):
    texts, labels = imdb["text"][imdb["text"].map(str.isascii)][:30], np.arange(30) % 3
    monkeypatch.setattr("longstory.learners.bag.batches", lambda texts: batches(texts, 9000))
    monkeypatch.setattr("longstory.learners.bag.DOCUMENTS_AT_ONCE", 7)
    bag, theirs = Bag.of(texts), CountVectorizer().fit_transform(texts)
    np.testing.assert_array_equal(bag.counts.toarray(), theirs.toarray())
    np.testing.assert_allclose(
        bag.mutual_information(labels)[::20], mutual_info_classif(theirs[:, ::20], labels), atol=1e-12
    )


def test_importance_is_xgbclassifiers(sample):
    gain = word_list.gain(boost(*sample))
    np.testing.assert_allclose(gain / gain.sum(), XGBClassifier().fit(*sample).feature_importances_, atol=1e-6)


def test_tree_shap_is_the_shap_librarys(sample):
    counts, booster = sample[0], boost(*sample)
    missing = np.where(counts.toarray() == 0, np.nan, counts.toarray())
    explainer = shap.TreeExplainer(booster)
    explainer.model.model_type = "internal"  # shap's own algorithm, rather than a call back into XGBoost
    theirs = (
        np.abs(explainer.shap_values(missing, check_additivity=False)).reshape(200, 150, -1).sum(axis=2).mean(axis=0)
    )
    np.testing.assert_allclose(word_list.tree_shap(booster, counts), theirs, atol=1e-4)


def test_kernel_shap_of_a_one_word_document_is_that_words_whole_effect(sample):
    booster = boost(*sample)
    word = int(booster.trees_to_dataframe()["Feature"][0].removeprefix("f"))  # the first tree's root
    document, empty = sparse.csr_matrix(([2.0], ([0], [word])), (1, 150)), sparse.csr_matrix((1, 150))
    with_it, without = (booster.inplace_predict(each, predict_type="margin") for each in (document, empty))
    values = 2 * word_list.kernel_shap(booster, sparse.vstack([document, empty], "csr"), seed=0)
    assert values[word] == values.sum() == pytest.approx(np.abs(with_it - without).sum(), abs=1e-5)
    assert values[word] > 0
