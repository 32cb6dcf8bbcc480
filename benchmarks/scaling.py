"""The seconds and peak memory of each stage and command, as documents, their length and the classes grow tenfold.

The study has two folds and a budget of 32. Every strategy feeds the linear classifier, and one feeds a two-layer
BERT with a linear head, so that the model's own work does not hide ours. Stages give Snakemake's `benchmark:` figures.
"""

import argparse
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from commands import longstory, run
from timing import measure, reviews

MODEL = "google/bert_uncased_L-2_H-128_A-2"
STUDY = {
    "folds": 2,
    "budgets": [32],
    "strategies": ["head_tail", "random", "extractive", "text_guide", "evidence"],
    "classifiers": [
        {"kind": "tfidf"},
        {"name": "bert", "kind": "embed", "model": MODEL, "head": "linear", "strategies": ["head_tail"]},
    ],
}
COMMANDS = [
    "figures results/bench",
    "inspect data.csv",
    "shorten data.csv --strategy head_tail --budget 32",
    "export results/bench model --classifier bert",
    "predict model data.csv",
    f"compare data.csv --model {MODEL} --budget 32",
]
SIZES = {  # documents, words in each, classes
    "documents": [(count, 200, 2) for count in (500, 5_000, 50_000, 500_000)],
    "words": [(100, words, 2) for words in (100, 1_000, 10_000, 100_000)],
    "classes": [(2_000, 200, classes) for classes in (2, 20, 200)],
}
RUN = 10  # words


def corpus(documents, words, classes):
    """Runs of words from real reviews, drawn at random. One run in five is from a few that mark the class."""
    rng, labels = np.random.default_rng(0), np.arange(documents) % classes
    source = " ".join(reviews(20_000)[0]).split()
    runs = np.array([" ".join(source[start : start + RUN]) for start in range(0, len(source) - RUN, RUN)], object)
    shape = (documents, words // RUN)
    drawn = np.where(
        rng.random(shape) < 0.2,
        50 * labels[:, None] + rng.integers(50, size=shape),
        rng.integers(len(runs), size=shape),
    )
    return pd.DataFrame({"text": [" ".join(runs[row]) for row in drawn], "label": labels})


def costs(size):
    """For each stage, those of its dearest job."""
    corpus(*size).to_csv("data.csv", index=False)
    whole = measure(lambda: run("data.csv", **STUDY))
    jobs = []
    for path in Path("results/logs").rglob("*.tsv"):
        rule = path.parts[2]
        stage = (
            f"{rule}: {path.parts[5 + (rule == 'classify')].split('-')[0]}" if rule in ("shorten", "classify") else rule
        )
        jobs.append(pd.read_csv(path, sep="\t").assign(stage=stage, began=path.stat().st_mtime))
    stages = pd.concat(jobs).sort_values("began").groupby("stage", sort=False)[["s", "max_rss"]].max()
    found = {stage: (seconds, megabytes * 2**20 / 1e9) for stage, seconds, megabytes in stages.itertuples()}
    found["`run`, all of the above"] = whole
    for command in map(str.split, COMMANDS):
        found[f"`{command[0]}`"] = measure(lambda command=command: longstory(*command, every=0.25))
    return {name: f"{seconds:,.1f} s, {gigabytes:.1f} GB" for name, (seconds, gigabytes) in found.items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("growing", nargs="*", default=list(SIZES), help="documents, words or classes")
parser.add_argument("--most-words", type=float, default=1e8, help="leave out corpora larger than this")
args = parser.parse_args()
for growing in args.growing:
    columns = {}
    for size in SIZES[growing]:
        if size[0] * size[1] <= args.most_words:
            print(name := f"{size[list(SIZES).index(growing)]:,} {growing}", file=sys.stderr, flush=True)
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                columns[name] = costs(size)
    print(pd.DataFrame(columns).to_markdown(colalign=["left"] + ["right"] * len(columns)), end="\n\n", flush=True)
