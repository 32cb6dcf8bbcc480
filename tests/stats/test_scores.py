import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics

from longstory.stats.estimate import estimate
from longstory.stats.metrics import METRICS, score
from longstory.stats.runs import datasets
from longstory.stats.scores import scores

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn", "error::RuntimeWarning")


def by_scikit_learn(metric, truth, probabilities):
    predicted = probabilities.argmax(axis=1)
    if metric == "roc_auc":
        return np.mean([metrics.roc_auc_score(truth == c, probabilities[:, c]) for c in np.unique(truth)])
    if metric.endswith("_f1"):
        return metrics.f1_score(truth, predicted, average=metric.removesuffix("_f1"))
    return (metrics.matthews_corrcoef if metric == "mcc" else metrics.accuracy_score)(truth, predicted)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("documents", "classes"), [(6, 2), (200, 2), (8, 5), (200, 5), (30, 40)])
def test_metrics_agree_with_scikit_learn_despite_ties_and_absent_classes(metric, documents, classes):
    rng = np.random.default_rng(classes)
    for _ in range(4):
        truth = np.r_[0, 1, rng.integers(classes, size=documents)]
        probabilities = rng.multinomial(8, np.ones(classes) / classes, len(truth)) / 8
        assert score(metric, truth, probabilities) == pytest.approx(by_scikit_learn(metric, truth, probabilities))


def test_a_constant_prediction_has_no_correlation_and_one_class_has_no_auc():
    always_first = np.tile([0.9, 0.1], (4, 1))
    assert score("mcc", np.array([0, 1, 0, 1]), always_first) == 0
    assert np.isnan(score("roc_auc", np.zeros(4, int), always_first))


@pytest.mark.parametrize("metric", METRICS)
def test_a_documents_influence_is_the_fall_when_it_is_left_out(simulation, metric):
    world = simulation(truth=np.arange(18) % 3, classes=3)
    p = world.probabilities(1)
    (run,) = next(datasets(world.study(head=p)))
    without = [by_scikit_learn(metric, np.delete(world.truth, i), np.delete(p, i, 0)) for i in range(18)]
    in_order_of_id = np.array(without)[np.argsort(world.place.astype(str))]
    assert estimate(metric, run).influence[0] == pytest.approx(np.mean(without) - in_order_of_id)


def test_scores_are_pooled_over_folds_and_averaged_over_seeds(simulation):
    # Class 2 is missing from three folds, and class 3 from all of them.
    world = simulation(truth=[2, 2, *np.arange(98) % 2], classes=4)
    seeds = [world.probabilities(1), world.probabilities(2)]
    found = scores(world.study(head=seeds).sample(frac=1, random_state=0), resamples=500)
    assert tuple(found["metric"]) == METRICS
    for row in found.itertuples():

        def mean_over_seeds(among, metric=row.metric):
            return np.mean([by_scikit_learn(metric, world.truth[among], p[among]) for p in seeds])

        folds = [mean_over_seeds(world.fold == fold) for fold in range(5)]
        assert row.value == pytest.approx(mean_over_seeds(slice(None)))
        assert (row.fold_mean, row.fold_sd) == pytest.approx((np.mean(folds), np.std(folds, ddof=1)))
        assert row.low < row.value < row.high <= 1


def test_datasets_with_other_classes_leave_each_other_alone(simulation):
    news, films = simulation(classes=3), simulation(documents=90, folds=1)
    parts = [
        news.run("head", news.probabilities(1)),
        films.run("full", films.probabilities(1), budget=None, dataset="films"),
    ]
    together = scores(pd.concat(parts), resamples=500)
    apart = pd.concat([scores(part, resamples=500) for part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(together, apart)
    single_split = together[together["dataset"] == "films"]
    assert single_split["budget"].isna().all() and single_split["fold_sd"].isna().all()
    assert single_split["fold_mean"].tolist() == pytest.approx(single_split["value"].tolist())


def test_a_single_splits_interval_has_twice_the_binomial_variance(simulation):
    world = simulation(documents=2_000, folds=1)
    row = scores(world.study(head=world.wrong_on(slice(500)))).set_index("metric").loc["accuracy"]
    reach = norm.ppf(0.975) * np.sqrt(2 * 0.75 * 0.25 / 2_000)
    assert (row["low"], row["high"]) == pytest.approx((0.75 - reach, 0.75 + reach), abs=0.002)


def test_perfect_scores_and_folds_of_one_class_are_no_trouble(simulation):
    world = simulation(truth=[1, 1, *[0] * 18])
    found = scores(world.study(head=world.wrong_on([])), resamples=500).set_index("metric")
    assert found["value"].tolist() == found["high"].tolist() == [1] * 5
    assert found.loc["roc_auc", "fold_mean"] == 1


def test_a_run_that_lacks_a_document_is_refused(simulation):
    world = simulation()
    with pytest.raises(ValueError, match=r"tail.*once for each seed"):
        scores(world.study(head=world.probabilities(1), tail=world.probabilities(1)).iloc[:-1])


@pytest.mark.parametrize("documents", [2, 6, 12, 30, 100, 1_000])
@pytest.mark.parametrize("wrong", [0, 1, 2])
def test_a_near_perfect_scores_interval_reaches_as_low_as_clopper_and_pearsons(simulation, documents, wrong):
    world = simulation(truth=np.arange(documents) % 2, folds=1)
    found = scores(world.study(head=world.wrong_on(slice(wrong))), resamples=2_000).set_index("metric")
    assert found.at["accuracy", "low"] <= binomtest(documents - wrong, documents).proportion_ci().low
    assert (found["low"] < found["high"]).all()


def test_three_right_of_a_rare_class_leave_much_in_doubt(simulation):
    world = simulation(truth=[1] * 3 + [0] * 997)
    low = scores(world.study(head=world.wrong_on([]))).set_index("metric")["low"]
    assert low["mcc"] < 0.7 and low["macro_f1"] < 0.85 and low["accuracy"] > 0.99
