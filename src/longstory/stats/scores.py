"""Every run's metrics, with intervals."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from longstory.stats.estimate import Estimate, by_fold, estimate
from longstory.stats.metrics import METRICS
from longstory.stats.resampling import resample
from longstory.stats.runs import KEY, Predictions, datasets, table
from longstory.stats.uncertainty import LEVEL, ROUNDING, uncertainty

COLUMNS = [*KEY, "metric", "value", "fold_mean", "fold_sd", "low", "high"]


def scores(predictions: Predictions, *, resamples: int = 10_000, one_model: bool = False) -> pd.DataFrame:
    """A row for each run and metric.

    `value` is pooled over folds and averaged over seeds; `low` and `high` are its 95% interval.
    `fold_mean` and `fold_sd` describe the folds' own scores, each averaged over seeds.
    """
    rows = []
    for runs in datasets(predictions):
        for run in runs:
            estimates = [estimate(metric, run) for metric in METRICS]
            for pooled, draws in zip(estimates, resample(estimates, resamples), strict=True):
                folds = pd.Series(by_fold(pooled.metric, run).mean(axis=0))
                interval = _interval(pooled, draws, one_model)
                values = (pooled.metric, pooled.value, folds.mean(), folds.std(), *interval)
                rows.append(run.key | dict(zip(COLUMNS[len(KEY) :], values, strict=True)))
    return table(rows, COLUMNS)


def _interval(pooled: Estimate, draws: np.ndarray, one_model: bool) -> np.ndarray:
    """Student's interval, and longer on a side where the resamples have a long tail, as near a perfect score."""
    shape, reach = np.array([-1.0, 1.0]), uncertainty(pooled, draws, one_model=one_model).reach()
    if draws.std() > ROUNDING:
        ends = np.quantile(draws - draws.mean(), [LEVEL / 2, 1 - LEVEL / 2])
        shape *= np.maximum(abs(ends) / (draws.std() * ndtri(1 - LEVEL / 2)), 1)
    return np.clip(pooled.value + shape * reach, *pooled.bounds)
