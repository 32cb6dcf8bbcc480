"""Time and memory of a study, its export and its predictions, with many labels to a document.

Each label has words of its own, and the labels' frequencies follow Zipf's law. Exits with 1 past 8 GB.
"""

import argparse
import tempfile
from contextlib import chdir

import numpy as np
import pandas as pd
from commands import longstory, run
from timing import measure

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--documents", type=int, default=50_000)
parser.add_argument("--labels", type=int, default=1000)
args, rng = parser.parse_args(), np.random.default_rng(0)
shares, words = 1 / np.arange(5, args.labels + 5), np.char.add("w", np.arange(30_000).astype(str))


def document():
    labels = np.unique(rng.choice(args.labels, rng.integers(1, 6), p=shares / shares.sum()))
    own = 10_000 + 10 * labels.repeat(4) + rng.integers(15, size=4 * len(labels))  # neighbours share five words
    text = words[rng.permutation([*own, *rng.zipf(1.3, 80) % len(words)])]
    return {"text": " ".join(text), "label": [f"label {label}" for label in labels]}


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    pd.DataFrame(document() for _ in range(args.documents)).to_parquet("data.parquet")
    steps = {
        "study, in two folds": lambda: run("data.parquet", folds=2, strategies=["full"], classifiers=["tfidf"]),
        "export": lambda: longstory("export", "results/bench", "model"),
        "evaluate": lambda: longstory("evaluate", "model", "data.parquet"),
    }
    peaks = []
    for name, step in steps.items():
        seconds, peak = measure(step)
        print(f"{name}: {seconds:.0f} s, {peak:.1f} GB", flush=True)
        peaks.append(peak)
    print(pd.read_csv("results/bench/scores.csv")[["metric", "value"]].round(3).to_string(index=False))
raise SystemExit(int(max(peaks) > 8))
