"""Times a whole Text Guide study on reviews of mixed lengths: our command from a cold cache, beside a warm script.

Then the same study of a few short texts, which is all fixed cost; and one more strategy.
"""

import argparse
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import stock_text_guide
from commands import run
from timing import measure, race, reviews, verdict

from longstory import Position
from longstory.hardware import best_precision
from longstory.parquet import read_facts

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PAPERS = {"kind": "embed", "model": MODEL, "calibrate": False}
STUDY = {"budgets": [510], "strategies": ["head", "text_guide"], "classifiers": [PAPERS]}


def cold(data, *options):
    shutil.rmtree("results", ignore_errors=True)
    return run(data, *options, **STUDY)


def encoded():
    return sum(read_facts(path)["new"] for path in Path("results/cache/encode").rglob("*.parquet"))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--documents", type=int, default=2000)
parser.add_argument("--rounds", type=int, default=2)
parser.add_argument("--precision", choices=["fp32", "bf16"], default=best_precision())
parser.add_argument("--remember", action="store_true", help="also time a stock script that encodes no text twice")
args = parser.parse_args()
STUDY["precision"] = args.precision

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    texts, labels = reviews(args.documents)
    data = pd.DataFrame({"text": texts, "label": labels})
    data.to_csv("all.csv", index=False)
    data[:40].assign(text=data["text"].str[:60]).to_csv("few.csv", index=False)
    print(f"{len(data):,} reviews, {MODEL} in {args.precision}, XGBoost, 510 tokens, five folds", flush=True)

    cold("all.csv", "--", "folds")
    folds = pd.read_parquet(next(Path("results/cache/fold_split").rglob("*.parquet"))).query("part == 'test'")
    folds, model, scores = folds.sort_values("row")["fold"].to_numpy(), stock_text_guide.load(MODEL, args.precision), {}
    stock_text_guide.word_list(texts[:20], labels[:20])  # starts scikit-learn's workers
    stock = {"stock": lambda: scores.update(stock_text_guide.study("all.csv", folds, model))}
    seconds = race(lambda: cold("all.csv"), stock, args.rounds, floor=2.5, goal=5)
    ours = pd.read_csv("results/bench/scores.csv").query("metric == 'mcc'").set_index("strategy")["value"]
    print("  agreement in MCC:", "; ".join(f"{name} {ours[name]:.3f}, stock {scores[name]:.3f}" for name in scores))

    if args.remember:
        harder, _ = measure(lambda: stock_text_guide.study("all.csv", folds, model, remember=True))
        print(f"  stock that remembers each text's vector: {harder:.1f} s; ratio {harder / seconds:.2f} (one round)")

    before = encoded()
    more, _ = measure(lambda: run("all.csv", **STUDY | {"strategies": [*STUDY["strategies"], "tail"]}))
    tails = Position(tail=1, budget=510, unit="tokens", tokenizer=MODEL).transform(texts)
    cut, new = len(set(tails) - set(texts)), encoded() - before
    print(f"  one more strategy: {more:.1f} s; it cut {cut} texts, {new} were encoded;", verdict("floor", new <= cut))

    fixed, _ = measure(lambda: cold("few.csv"))
    share = fixed / seconds
    targets = verdict("floor 20%", share < 0.2), verdict("goal 5%", share < 0.05)
    print(f"  start-up, scheduling and the report: {fixed:.1f} s, {share:.0%} of the study", *targets, sep="; ")
