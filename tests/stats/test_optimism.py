import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from longstory.stats.optimism import winner_scores


@pytest.mark.parametrize("skills", [np.full(8, 1.0), np.linspace(0.8, 1.0, 8)], ids=["equal", "close"])
def test_the_correction_removes_the_winners_luck(simulation, skills):
    truth = {f"s{number}": norm.cdf(skill / np.sqrt(2)) for number, skill in enumerate(skills)}
    winners = []
    for seed in range(80):
        world = simulation(documents=200, seed=seed)
        study = world.study(**{name: world.probabilities(s) for name, s in zip(truth, skills, strict=True)})
        winners.append(winner_scores(study, metric="accuracy", resamples=500))
    found = pd.concat(winners)
    real = found["strategy"].map(truth)
    assert (found["value"] - real).mean() > 0.03
    assert (found["corrected"] - real).mean() == pytest.approx(0, abs=0.008)


def test_it_agrees_with_really_scoring_the_documents_left_out(simulation):
    world = simulation(documents=600)
    runs = {f"s{number}": world.probabilities(1) for number in range(6)}
    right = np.array([p.argmax(axis=1) == world.truth for p in runs.values()])
    drawn = world.rng.multinomial(600, np.full(600, 1 / 600), 3_000)
    left_out = np.average(right[(drawn @ right.T).argmax(axis=1)], weights=drawn == 0, axis=1).mean()
    row = winner_scores(world.study(**runs), metric="accuracy").iloc[0]
    assert row["value"] - left_out > 0.01
    assert row["corrected"] == pytest.approx(left_out, abs=0.002)


@pytest.mark.parametrize("rivals", [[], ["twin"], ["twin", "poor"]])
def test_a_winner_that_needed_no_luck_keeps_its_score(simulation, rivals):
    world = simulation()
    good = [world.probabilities(2) for _ in range(2)]
    others = {"twin": good, "poor": [world.probabilities(0) for _ in range(2)]}
    row = winner_scores(world.study(good=good, **{name: others[name] for name in rivals}), metric="mcc").iloc[0]
    assert row["strategy"] == "good"
    assert row["corrected"] == pytest.approx(row["value"])
