"""The resamples, before any allowance for training, beside SciPy's, which draws the documents themselves."""

import numpy as np
import pytest
from scipy.stats import bootstrap

from longstory.stats.estimate import estimate
from longstory.stats.metrics import score
from longstory.stats.resampling import resample
from longstory.stats.runs import datasets


@pytest.mark.parametrize(
    ("metric", "classes", "seeds", "grouped"),
    [
        # Few cells, which are drawn exactly.
        ("mcc", 2, 1, False),
        ("macro_f1", 4, 1, False),
        ("accuracy", 2, 2, False),
        ("mcc", 2, 1, True),
        # Many cells, or ROC AUC, which go by influence.
        ("mcc", 30, 1, False),
        ("macro_f1", 30, 1, False),
        ("macro_f1", 4, 5, False),
        ("mcc", 6, 2, True),
        ("roc_auc", 2, 1, False),
        ("roc_auc", 3, 1, True),
    ],
)
def test_resamples_agree_with_scipy(simulation, metric, classes, seeds, grouped):
    # The last 200 documents are in groups of 10, and a model is good or bad on a whole group.
    group = np.r_[np.arange(700), 700 + np.arange(200) // 10] if grouped else np.arange(900)
    world = simulation(900, classes, group=group)
    a, b = (
        [world.probabilities(skill + world.rng.normal(0, 2, 900)[group]) for _ in range(seeds)] for skill in (2.5, 2)
    )
    sizes = np.bincount(group)

    def both(drawn):
        documents = np.repeat(world.place, np.bincount(drawn, minlength=len(sizes))[group])
        first, second = (np.mean([score(metric, world.truth[documents], p[documents]) for p in run]) for run in (a, b))
        return np.array([first, first - second])

    expected = bootstrap((np.arange(len(sizes)),), both, n_resamples=1_000, method="percentile", rng=0)
    first, second = (estimate(metric, run) for run in next(datasets(world.study(a=a, b=b))))
    for ours, theirs in zip((first, first - second), expected.bootstrap_distribution, strict=True):
        (draws,) = resample([ours], 10_000)
        assert draws.std() == pytest.approx(theirs.std(), rel=0.08)
        # Centred, as the intervals are: repeating documents lowers the macro-F1 of many small classes.
        ends, their_ends = (np.quantile(x - x.mean(), [0.025, 0.975]) for x in (draws, theirs))
        assert ends == pytest.approx(their_ends, abs=0.3 * theirs.std())
        assert draws.mean() == pytest.approx(theirs.mean(), abs=0.5 * theirs.std())
