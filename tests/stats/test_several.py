"""Scores of several labels to a document."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import accuracy_score, f1_score

from longstory.labels import from_indicator
from longstory.stats.comparisons import comparisons
from longstory.stats.scores import scores

THEIRS = {"exact_match": accuracy_score} | {f"{how}_f1": partial(f1_score, average=how) for how in ("micro", "macro")}
RNG = np.random.default_rng(0)
TRUTH = RNG.random((600, 5)) < [0.5, 0.3, 0.2, 0.1, 0.1]
SAID = {name: TRUTH ^ (RNG.random(TRUTH.shape) < wrong) for name, wrong in {"a": 0.1, "b": 0.04}.items()}


def table(*strategies, folds=1):
    same = {"dataset": "d", "classifier": "c", "budget": 1, "seed": 0, "fold": np.arange(600) % folds}
    same |= {"id": range(600), "group": range(600), "label": from_indicator(TRUTH, list("vwxyz"), True)}
    said = {name: from_indicator(SAID[name], list("vwxyz"), True) for name in strategies}
    return pd.concat(pd.DataFrame(same | {"strategy": name, "predicted": own}) for name, own in said.items())


@pytest.mark.parametrize("metric", THEIRS)
def test_the_score_is_scikit_learns_and_its_interval_scipys(metric):
    row = scores(table("a"), one_model=True).set_index("metric").loc[metric]
    assert row["value"] == pytest.approx(THEIRS[metric](TRUTH, SAID["a"]))
    theirs = bootstrap(
        [range(600)], lambda rows: THEIRS[metric](TRUTH[rows], SAID["a"][rows]), n_resamples=200, method="basic", rng=0
    )
    assert (row["high"] - row["low"]) / 3.92 == pytest.approx(theirs.standard_error, rel=0.15)


@pytest.mark.parametrize("metric", THEIRS)
def test_fewer_mistakes_are_better(metric):
    assert comparisons(table("a", "b", folds=3), baseline="a", metric=metric, margin=0.01)["verdict"].tolist() == [
        "better"
    ]
