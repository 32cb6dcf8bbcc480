"""Times a whole Text Guide study on reviews of mixed lengths: our command from a cold cache, beside a warm script
that remembers each text's vector.

Then one more strategy; the same study of a few short texts, which is all fixed cost; and two studies at once.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pandas as pd
import stock_text_guide
from commands import longstory, run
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


def at_once(count):
    """The last study, from a cold cache in each of so many folders."""
    folders = [tempfile.mkdtemp(dir=".") for _ in range(count)]
    with ThreadPoolExecutor() as threads:
        return measure(lambda: [*threads.map(lambda each: longstory("run", "../study.yaml", cwd=each), folders)])[0]


def encoded():
    return sum(read_facts(path)["new"] for path in Path("results/cache/encode").rglob("*.parquet"))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--documents", type=int, default=2000)
parser.add_argument("--rounds", type=int, default=2)
parser.add_argument("--precision", choices=["fp32", "bf16"], default=best_precision())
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
    seconds = race(lambda: cold("all.csv"), stock, args.rounds, floor=2, goal=4)
    ours = pd.read_csv("results/bench/scores.csv").query("metric == 'mcc'").set_index("strategy")["value"]
    print("  agreement in MCC:", "; ".join(f"{name} {ours[name]:.3f}, stock {scores[name]:.3f}" for name in scores))

    before = encoded()
    more, _ = measure(lambda: run("all.csv", **STUDY | {"strategies": [*STUDY["strategies"], "tail"]}))
    tails = Position(tail=1, budget=510, unit="tokens", tokenizer=MODEL).transform(texts)
    cut, new = len(set(tails) - set(texts)), encoded() - before
    print(f"  one more strategy: {more:.1f} s; it cut {cut} texts, {new} were encoded;", verdict("floor", new <= cut))

    fixed, _ = measure(lambda: cold("few.csv"))
    share = fixed / seconds
    targets = verdict("floor 15%", share < 0.15), verdict("goal 5%", share < 0.05)
    print(f"  start-up, scheduling and the report: {fixed:.1f} s, {share:.0%} of the study", *targets, sep="; ")

    data[:300].to_csv(some := Path("some.csv").resolve(), index=False)
    run(str(some), "--dry-run", **STUDY)
    one, two = at_once(1), at_once(2)
    targets = verdict("floor 2.3", two <= 2.3 * one), verdict("goal 2", two < 2 * one)
    print(f"  two studies of 300 at once: {two:.1f} s, {two / one:.2f} times one's {one:.1f} s", *targets, sep="; ")
