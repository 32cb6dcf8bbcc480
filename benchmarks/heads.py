"""How the mix's time and memory grow with the documents, its language model apart.

Texts are 100 random words, a few of which mark the class, and each has one passage with random vectors.
"""

import argparse

import numpy as np
import pyarrow as pa
from timing import measure

from longstory.classify.classifier import Context
from longstory.classify.mix import MixClassifier
from longstory.neural.recipe import Recipe
from longstory.pipeline import Fold, Pipeline
from longstory.study.classifier import Mix

WORDS, RECIPE = np.char.add("w", np.arange(50_000).astype(str)).astype(object), Recipe(layers=[6, 8, 10, 12])
rng = np.random.default_rng(0)


class RandomVectors:
    recipe = RECIPE

    def table(self, texts):
        vectors = rng.standard_normal(len(texts) * 4 * 384, np.float32).astype(np.float16)
        same = {"tokens": 120, "seconds": 0.0, "cut": False, "device": "none"}
        columns = {name: pa.repeat(value, len(texts)) for name, value in same.items()}
        return pa.table(columns | {"vectors": pa.FixedSizeListArray.from_arrays(vectors, 4 * 384)})


def fit(texts, labels):
    classifier, rows = (
        MixClassifier(Mix(kind="mix", name="mix", model=""), Context(recipe=RECIPE)),
        np.arange(len(texts)),
    )
    classifier.vectorizer = RandomVectors()
    fold = Fold(1, rows[rows % 20 > 1], rows[rows % 20 <= 1], rows[:0], rows)
    Pipeline(classifier=classifier).fit_classifier(classifier.read(texts, texts).features, labels, fold, 0)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("documents", type=int, nargs="*", default=[5_000, 50_000, 500_000])
for documents in parser.parse_args().documents:
    labels = np.arange(documents) % 2
    texts = [" ".join(WORDS[(rng.zipf(1.2, 100) + label * (rng.random(100) < 0.1)) % len(WORDS)]) for label in labels]
    seconds, gigabytes = measure(lambda: fit(texts, labels))  # noqa: B023
    print(f"{documents:,} documents: {seconds:.0f} s, {gigabytes:.1f} GB", flush=True)
