"""The winner's score, less the luck that helped it win."""

import numpy as np
import pandas as pd

from longstory.stats.estimate import Estimate, estimate
from longstory.stats.runs import KEY, Predictions, datasets, table


def winner_scores(predictions: Predictions, *, metric: str, resamples: int = 10_000) -> pd.DataFrame:
    """Each dataset's top-scoring run, with its `value` and what to expect on new documents, `corrected`."""
    rows = []
    for runs in datasets(predictions):
        estimates = [estimate(metric, run) for run in runs]
        winner = max(estimates, key=lambda candidate: candidate.value)
        corrected = min(winner.value, _out_of_bag(estimates, resamples))
        rows.append(winner.runs[0].key | {"value": winner.value, "corrected": corrected})
    return table(rows, [*KEY, "value", "corrected"])


def _out_of_bag(estimates: list[Estimate], resamples: int) -> float:
    """Pick a winner in each resample, and score it on the documents left out (Tsamardinos et al. 2018).

    To first order a resample moves all the scores by a normal vector, and those left out by its opposite.
    """
    values = np.array([each.value for each in estimates])
    if np.isnan(values).any():
        return np.nan
    influence = np.array([each.influence_of(each.documents.group).mean(axis=0) for each in estimates])
    covariance = influence @ influence.T
    by_seed = np.array(np.broadcast_arrays(*(each.by_seed for each in estimates)))
    if (seeds := by_seed.shape[1]) > 1:
        covariance += np.cov(by_seed) / seeds
    luck = np.random.default_rng(0).multivariate_normal(np.zeros(len(values)), covariance, resamples // 2 + 1)
    # With each draw's mirror image, a run that always wins keeps its score exactly.
    luck = np.concatenate([luck, -luck])
    picked = (values + luck).argmax(axis=1)
    return float((values - luck)[np.arange(len(luck)), picked].mean())
