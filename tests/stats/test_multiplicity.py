"""The max-t adjustment, and repeats of the folds."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from longstory.stats.comparisons import comparisons


def against_a(table):
    return comparisons(table, baseline="a", metric="accuracy", margin=0, resamples=2000).set_index("strategy")


def test_independent_rivals_of_one_baseline_are_adjusted_as_by_dunnett(simulation):
    simulated = simulation(4000)
    skills = {"a": 1, "b": 1.12, "c": 1, "d": 1, "e": 1}
    top = against_a(simulated.study(**{name: simulated.probabilities(skill) for name, skill in skills.items()}))
    top, correlation = top.loc[top["p"].idxmin()], (np.eye(4) + 1) / 2
    z = np.full(4, norm.isf(top["p"] / 2))
    assert top["p_adjusted"] == pytest.approx(1 - multivariate_normal(cov=correlation).cdf(z, lower_limit=-z), rel=0.1)
    assert top["p"] < top["p_adjusted"] < top["p_holm"]


def test_copies_of_one_rival_count_as_little_more_than_one(simulation):
    simulated = simulation(4000)
    rival = simulated.probabilities(1.12)
    found = against_a(simulated.study(a=simulated.probabilities(1), **dict.fromkeys("bcdef", rival)))
    assert (found["p_adjusted"] < 1.5 * found["p"]).all()
