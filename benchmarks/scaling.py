"""Each stage's time and memory as documents, their length and the classes grow tenfold.

Runs `longstory run` on made-up corpora, in two folds with the linear classifier, and reads Snakemake's own figures.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

STRATEGIES = ["head_tail", "extractive", "text_guide", "evidence"]
SIZES = {  # documents, words in each, classes
    "documents": [(count, 100, 2) for count in (500, 5_000, 50_000, 500_000)],
    "words": [(100, words, 2) for words in (100, 1_000, 10_000, 100_000)],
    "classes": [(2_000, 100, classes) for classes in (2, 20, 200)],
}


def corpus(documents, words, classes):
    """Words follow Zipf's law, and three in a hundred belong to the document's class."""
    rng, labels = np.random.default_rng(0), np.arange(documents) % classes
    vocabulary = np.array([f"w{number}" + "." * (number % 12 == 5) for number in range(50_000)], object)

    def text(label):
        drawn = np.exp(rng.random(words) * np.log(len(vocabulary))).astype(int)
        cues = rng.random(words) < 0.03
        drawn[cues] = 1000 + 10 * label + rng.integers(10, size=cues.sum())
        return " ".join(vocabulary[drawn])

    return pd.DataFrame({"text": [text(label) for label in labels], "label": labels})


def measure(size, folder):
    corpus(*size).to_csv(folder / "data.csv", index=False)
    study = {"name": "scaling", "datasets": [{"name": "data", "path": "data.csv"}], "folds": 2, "budgets": [32]}
    (folder / "study.yaml").write_text(
        yaml.safe_dump(study | {"strategies": STRATEGIES, "classifiers": [{"kind": "tfidf"}]})
    )
    command = [Path(sys.executable).with_name("longstory"), "run", "study.yaml"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    jobs = pd.concat(
        pd.read_csv(path, sep="\t").assign(
            stage=path.stem.split("-")[1] if path.parent.name == "shorten" else path.parent.name
        )
        for path in folder.glob("results/logs/*/*.tsv")
    )
    return {**jobs.groupby("stage")["s"].max(), "peak MB": jobs["max_rss"].max()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--most-words", type=float, default=5e7, help="leave out corpora larger than this")
args = parser.parse_args()
for number, (growing, sizes) in enumerate(SIZES.items()):
    columns = {}
    for size in sizes:
        if size[0] * size[1] <= args.most_words:
            with tempfile.TemporaryDirectory() as folder:
                columns[f"{size[number]:,} {growing}"] = measure(size, Path(folder))
    print(pd.DataFrame(columns).to_markdown(floatfmt=",.1f"), end="\n\n", flush=True)
