"""The model that `compare` and `export` hand over, beside LinearSVC on TF-IDF, on documents that neither has seen.

    python benchmarks/accuracy.py [NAME ...] [--keep FOLDER]

The corpora are those of config/corpora.yaml; one that is not under data/ is passed over. A third of each is held out,
with near copies kept together. Exits with 1 if a floor is missed.
"""

import argparse
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from commands import longstory
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from timing import verdict

from longstory import load
from longstory.corpus.duplicates import groups_of
from longstory.corpus.filter import filter_corpus
from longstory.corpus.read import read_corpus
from longstory.report.opening import Opening
from longstory.report.results import Results
from longstory.study.dataset import Dataset

CORPORA = yaml.safe_load((Path(__file__).parents[1] / "config/corpora.yaml").read_text())["datasets"]
FEWER_ERRORS = {"imdb": 0.25, "polarity": 0.4}  # the floors; on the others it must not fall behind


def divide(dataset):
    corpus, _ = filter_corpus(read_corpus(dataset, dataset.file), dataset)
    rows = next(StratifiedGroupKFold(3, shuffle=True, random_state=0).split(corpus, corpus["label"], groups_of(corpus)))
    return (corpus.iloc[part][["text", "label"]] for part in rows)


def exported(name, folder, texts, *options):
    """Its labels, the mean tokens that it reads, its seconds for 1,000 documents, and what it is."""
    if not Path(folder).exists():
        longstory("export", f"results/{name}", folder, *options)
    model = load(folder)
    started = time.perf_counter()
    probabilities, tokens = model.read(texts, counting=True)
    seconds, what = 1000 * (time.perf_counter() - started) / len(texts), model.manifest["studied_as"]
    return model.answers(probabilities), tokens.mean(), seconds, f"{what['strategy']} with {what['classifier']}"


def contest(name, train, test):
    train.to_csv(f"{name}.csv", index=False)
    started = time.perf_counter()
    longstory("compare", f"{name}.csv")
    print(f"\n{name}: {len(train):,} documents compared in {time.perf_counter() - started:.0f} s")
    texts, truth = test["text"].tolist(), test["label"].to_numpy()
    stock = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(train["text"], train["label"]).predict(texts)
    found = {"recommended": exported(name, f"{name}-recommended", texts)}
    for strategy, classifier in [("full", "tfidf"), *[("full", "mix"), ("until_sure", "mix")] * (name in FEWER_ERRORS)]:
        key, options = f"{strategy} with {classifier}", ["--strategy", strategy, "--classifier", classifier]
        same = key == found["recommended"][3]
        found[key] = (
            found["recommended"] if same else exported(name, f"{name}-{strategy}-{classifier}", texts, *options)
        )
    rows = {"LinearSVC": (stock, 0, np.nan, ""), **found}
    table = pd.DataFrame(
        [
            [
                what,
                np.mean(labels == truth),
                matthews_corrcoef(truth, labels),
                1 - np.sum(labels != truth) / np.sum(stock != truth),
                tokens,
                seconds,
            ]
            for labels, tokens, seconds, what in rows.values()
        ],
        list(rows),
        ["is", "accuracy", "MCC", "fewer errors", "tokens", "s per 1,000"],
    )
    print(table.round(3).to_string())

    in_folds = Opening(Results(Path("results", name)), name).errors
    print(f"Expected calibration error in the folds, on {in_folds['documents']:,}: {in_folds['calibration_error']:.3f}")

    ours = table.loc["recommended"]
    if name in FEWER_ERRORS:
        everything, sure = table.loc["full with mix"], table.loc["until_sure with mix"]
        share, lost = sure["tokens"] / everything["tokens"], everything["MCC"] - sure["MCC"]
        met = {
            f"floor of {FEWER_ERRORS[name]:.0%} fewer errors": ours["fewer errors"] >= FEWER_ERRORS[name],
            f"floor of a third of the tokens within 0.02 ({share:.0%}, {lost:+.3f} lost)": share <= 1 / 3
            and lost <= 0.02,
        }
    else:
        error = np.std((found["recommended"][0] == truth) * 1 - (stock == truth)) / len(truth) ** 0.5
        met = {"floor of not falling behind": ours["accuracy"] >= table.at["LinearSVC", "accuracy"] - max(0.01, error)}
    print(*(verdict(*each) for each in met.items()), sep="; ", flush=True)
    return all(met.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=[each["name"] for each in CORPORA])
    parser.add_argument("--keep", type=Path, help="a folder for the studies and the models")
    args, passed = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        (folder := args.keep or Path(scratch)).mkdir(exist_ok=True)
        for dataset in (Dataset(**each) for name in args.names for each in CORPORA if each["name"] == name):
            if not dataset.file or dataset.file.exists():
                parts = list(divide(dataset))
                with chdir(folder):
                    passed.append(contest(dataset.name, *parts))
    raise SystemExit(int(not all(passed)))


if __name__ == "__main__":
    main()
