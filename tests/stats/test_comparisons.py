import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, norm

from longstory.stats.comparisons import against_best, comparisons
from longstory.stats.metrics import METRICS
from longstory.stats.multiplicity import holm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def compare(predictions, baseline="head", metric="accuracy", margin=0.02, resamples=2_000):
    found = comparisons(predictions, baseline=baseline, metric=metric, margin=margin, resamples=resamples)
    return found.set_index("strategy")


def to_best(predictions, margin=0.02):
    return against_best(predictions, metric="accuracy", margin=margin, resamples=2_000).set_index("strategy")


def test_each_verdict(simulation):
    world = simulation(documents=4_000)
    wrong = {
        "head": slice(800),
        "far_ahead": slice(400),
        "far_behind": slice(1_200),
        "a_hair_ahead": slice(770),
        "noisy": slice(800, 1_600),
    }
    found = compare(world.study(**{name: world.wrong_on(part) for name, part in wrong.items()}))
    assert found["verdict"].tolist() == ["better", "worse", "equivalent", "inconclusive"]
    assert found["difference"].tolist() == pytest.approx([0.1, -0.1, 0.0075, 0])
    assert found.loc["a_hair_ahead", "p_holm"] < 0.05  # real, but within the margin


def test_p_is_mcnemars_with_twice_the_variance(simulation):
    world = simulation(documents=4_000, folds=1)
    study = world.study(head=world.wrong_on(slice(150)), tail=world.wrong_on(slice(150, 250)))
    expected = 2 * norm.sf((150 - 100) / np.sqrt(2 * 250))
    assert compare(study, resamples=20_000).loc["tail", "p"] == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("classes", "seeds"), [(2, 1), (30, 3)])
def test_identical_predictions_are_equivalent_only_on_enough_documents(simulation, metric, classes, seeds):
    for documents, verdict in ((60, "inconclusive"), (3_000, "equivalent")):
        world = simulation(documents, classes)
        same = [world.probabilities(1) for _ in range(seeds)]
        row = compare(world.study(head=same, tail=same), metric=metric).loc["tail"]
        assert row[["difference", "p", "p_holm", "verdict"]].tolist() == [0, 1, 1, verdict]
        assert row["low"] == -row["high"] < 0


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("documents", [4, 6, 8, 12, 20, 40])
def test_no_verdict_is_surer_than_the_exact_sign_test(simulation, metric, documents):
    world = simulation(truth=np.arange(documents) % 2, folds=1)
    for wrong in range(1, documents + 1):
        study = world.study(head=world.wrong_on(slice(wrong)), tail=world.wrong_on([]))
        row = compare(study, metric=metric, resamples=300).loc["tail"]
        assert row["low"] < row["high"]
        assert row["p"] > min(2 * 0.5**wrong, 0.05)
        assert documents > 8 or row["verdict"] == "inconclusive"


@pytest.mark.parametrize(("wrong", "stars"), [(230, ""), (190, ""), (179, "*"), (166, "**"), (140, "***")])
def test_the_unpaired_p_is_the_baselines_chance_of_reaching_the_others_score(simulation, wrong, stars):
    world = simulation(documents=1_000)
    study = world.study(head=world.wrong_on(slice(200)), guide=world.wrong_on(slice(wrong)))
    row = compare(study, resamples=10_000).loc["guide"]
    assert row["p_unpaired"] == pytest.approx(binom.cdf(wrong, 1_000, 0.2), abs=0.012)
    assert row["stars"] == stars


def test_holm_on_a_case_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])
    assert holm([0.2, 0.01], tests=10) == pytest.approx([1, 0.1])


def test_a_family_is_one_classifier_and_budget_and_takes_in_the_unbudgeted(simulation):
    world = simulation()
    layout = {
        "linear": [("head", 64), ("tail", 64), ("head", 128), ("full", None)],
        "words": [("full", None), ("gold", None)],
    }
    study = pd.concat(
        world.run(strategy, world.probabilities(1 + (strategy == "full")), budget=budget, classifier=name)
        for name, runs in layout.items()
        for strategy, budget in runs
    )
    found = compare(study)
    assert list(found["budget"].items()) == [("tail", 64), ("full", 64), ("full", 128)]
    assert (found["p_holm"] / found["p"]).tolist() == pytest.approx([1, 2, 1])
    assert list(compare(study, baseline="full")["budget"].fillna(0).items()) == [
        ("head", 64),
        ("tail", 64),
        ("head", 128),
        ("gold", 0),
    ]


def test_the_baseline_alone_gives_an_empty_table(simulation):
    world = simulation()
    found = compare(world.study(head=world.probabilities(1)))
    assert found.empty and "verdict" in found


@pytest.mark.parametrize("metric", ["mcc", "roc_auc"])
def test_a_pairs_numbers_depend_on_neither_other_strategies_nor_the_order_of_rows(simulation, metric):
    world = simulation(classes=3)
    study = world.study(**{name: world.probabilities(1) for name in ("middle", "head", "tail")})
    fewer = study[study["strategy"] != "middle"].sample(frac=1, random_state=0)
    columns = ["difference", "low", "high", "p", "p_unpaired"]
    before, after = (compare(part, metric=metric).loc["tail", columns].tolist() for part in (fewer, study))
    assert before == after


def test_copies_in_a_group_are_no_new_evidence(simulation):
    world = simulation()
    study = world.study(head=world.probabilities(1), tail=world.probabilities(1.3))
    copied = pd.concat(study.assign(id=study["id"] + copy) for copy in "abcd")
    once, grouped = (compare(part).loc["tail"] for part in (study, copied))
    assert grouped["high"] - grouped["low"] == pytest.approx(once["high"] - once["low"], rel=0.06)


def test_a_gain_from_one_lucky_fold_or_seed_is_not_believed(simulation):
    world = simulation(documents=5_000)
    usual, fold_0 = world.wrong_on(slice(1_000)), world.fold[:1_000] == 0
    one_fold = world.wrong_on(np.flatnonzero(~fold_0))
    every_fold = world.wrong_on(slice(800))
    study = world.study(
        head=[usual] * 3,
        one_fold=[one_fold] * 3,
        one_seed=[usual, usual, world.wrong_on(slice(400))],
        steady=[every_fold] * 3,
    )
    found = compare(study)
    assert found["difference"].tolist() == pytest.approx([0.04] * 3)
    assert found["verdict"].tolist() == ["inconclusive", "inconclusive", "better"]


def test_an_auc_that_does_not_exist_is_inconclusive(simulation):
    world = simulation(truth=[0] * 20)
    study = world.study(head=world.probabilities(1), tail=world.probabilities(1))
    assert compare(study, metric="roc_auc").loc["tail", "verdict"] == "inconclusive"
    found = against_best(study, metric="roc_auc", margin=0.02, resamples=100)
    assert found["documents_needed"].isna().all()


@settings(max_examples=30, suppress_health_check=["function_scoped_fixture"])
@given(
    documents=st.integers(20, 300),
    classes=st.integers(2, 12),
    folds=st.integers(1, 5),
    seeds=st.integers(1, 3),
    skill=st.floats(0, 4),
    metric=st.sampled_from(METRICS),
)
def test_swapping_the_pair_mirrors_it_and_p_agrees_with_the_interval(
    simulation, documents, classes, folds, seeds, skill, metric
):
    world = simulation(documents, classes, folds)
    head, tail = ([world.probabilities(s) for _ in range(seeds)] for s in (2, skill))
    study = world.study(head=head, tail=tail)
    one, other = (compare(study, name, metric, resamples=300).iloc[0] for name in ("head", "tail"))
    assert (one["low"], one["high"]) == pytest.approx((-other["high"], -other["low"]), rel=0.1, abs=0.01)
    assert (one["p"] < 0.05) == (one["low"] > 0 or one["high"] < 0)


def test_the_best_is_sought_across_classifiers_and_budgets(simulation):
    world = simulation(documents=4_000)
    study = pd.concat(
        [
            world.run("head", world.wrong_on(slice(1_200))),
            world.run("tail", world.wrong_on(slice(805)), budget=128),
            world.run("middle", world.wrong_on(slice(1_000, 1_810))),
            world.run("full", world.wrong_on(slice(800)), budget=None, classifier="words"),
        ]
    )
    found = to_best(study)
    assert set(zip(found["best_classifier"], found["best_strategy"], strict=True)) == {("words", "full")}
    assert found["best_budget"].isna().all()
    assert found["verdict"].tolist() == ["worse", "equivalent", "inconclusive", "equivalent"]
    assert found["holds"].tolist() == [False, True, False, True]
    assert found["documents_needed"].notna().tolist() == [False, False, True, False]
    assert found.loc["head", "p_holm"] / found.loc["head", "p"] == pytest.approx(6)  # pairs among four


@pytest.mark.parametrize(("gap", "verdict"), [(0.005, "equivalent"), (0.03, "worse")])
def test_the_documents_needed_settle_a_difference_that_stays_as_it_seems(simulation, gap, verdict):
    def rival(documents):
        world, tenth = simulation(documents, folds=1), documents // 10
        behind = world.wrong_on(slice(tenth, 2 * tenth + round(gap * documents)))
        return to_best(world.study(best=world.wrong_on(slice(tenth)), rival=behind)).loc["rival"]

    needed = rival(400)["documents_needed"]
    assert rival(int(needed * 0.75))["verdict"] == "inconclusive"
    assert rival(int(needed * 1.3))["verdict"] == verdict
