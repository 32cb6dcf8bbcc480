"""10,000 paired resamples of MCC on 50,000 documents, beside a vectorised scipy.stats.bootstrap.

    python benchmarks/resampling.py [--documents 50000] [--classes 2] [--repeats 3]

All start from arrays of labels and predictions, and end with a percentile interval.
"""

import argparse
from functools import partial

import numpy as np
from scipy.stats import bootstrap
from timing import race

from longstory.stats.estimate import estimate
from longstory.stats.resampling import resample
from longstory.stats.runs import Documents, Run

RESAMPLES = 10_000


def mcc(confusion):
    actual, called = confusion.sum(axis=-1), confusion.sum(axis=-2)
    size, right = actual.sum(axis=-1), confusion.trace(axis1=-2, axis2=-1)
    spread = (size**2 - np.vecdot(actual, actual)) * (size**2 - np.vecdot(called, called))
    return (right * size - np.vecdot(actual, called)) / np.sqrt(spread)


def count(cells, shape):
    counts = np.apply_along_axis(np.bincount, -1, cells, minlength=np.prod(shape))
    return counts.reshape(*cells.shape[:-1], *shape).astype(float)


def interval(samples, statistic):
    small = [sample.astype(np.min_scalar_type(sample.max())) for sample in samples]
    settings = {"paired": len(samples) > 1, "vectorized": True, "method": "percentile", "batch": 20, "rng": 0}
    return bootstrap(small, statistic, n_resamples=RESAMPLES, **settings).confidence_interval


def scipy_paired(truth, first, second, classes):
    def difference(truth, first, second, axis):
        a, b = (count(truth.astype(np.uint16) * classes + row, (classes,) * 2) for row in (first, second))
        return mcc(a) - mcc(b)

    return interval((truth, first, second), difference)


def scipy_packed(truth, first, second, classes):
    """A harder baseline: a document's three labels are packed into one number, as Longstory's cells are."""

    def difference(cells, axis):
        counts = count(cells, (classes,) * 3)
        return mcc(counts.sum(axis=-1)) - mcc(counts.sum(axis=-2))

    return interval((np.ravel_multi_index((truth, first, second), (classes,) * 3),), difference)


def longstory(truth, first, second, classes):
    documents = Documents(classes, truth, group=np.arange(len(truth)), fold=np.zeros_like(truth))
    a, b = (estimate("mcc", Run({}, documents, row[None], documents.fold[None], [])) for row in (first, second))
    return np.quantile(resample([a - b], RESAMPLES)[0], [0.025, 0.975])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    truth, *guesses = rng.integers(options.classes, size=(3, options.documents))
    first, second = np.where(rng.random((2, options.documents)) < [[0.72], [0.7]], truth, guesses)

    ways = {
        way.__name__: partial(way, truth, first, second, options.classes)
        for way in (scipy_paired, scipy_packed, longstory)
    }
    ours = ways.pop("longstory")
    race(ours, {"scipy_paired": ways["scipy_paired"]}, options.repeats, floor=300)
    race(ours, {"scipy_packed": ways["scipy_packed"]}, options.repeats)
    print(f"  agreement: SciPy's interval is {np.round(ways['scipy_packed'](), 4)}, and ours {ours().round(4)}")


if __name__ == "__main__":
    main()
