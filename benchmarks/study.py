"""Times a whole Text Guide study from a cold cache, command against command, on reviews of mixed lengths.

Then the same study on a few short texts, which is all start-up and scheduling; and one more strategy.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd
import yaml
from timing import race, reviews

from longstory.hardware import best_precision

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
STOCK = Path(__file__).resolve().with_name("stock_text_guide.py")


def ours(data, strategies=("head", "text_guide"), *, cold=True):
    study = {
        "name": "bench",
        "datasets": [{"name": "imdb", "path": data}],
        "budgets": [510],
        "strategies": list(strategies),
    }
    Path("study.yaml").write_text(yaml.safe_dump(study | {"classifiers": [{"kind": "embed", "model": MODEL}]}))
    if cold:
        shutil.rmtree("results", ignore_errors=True)
    command = [Path(sys.executable).with_name("longstory"), "run", "study.yaml"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def stock():
    Path("stock.txt").write_bytes(
        subprocess.check_output([sys.executable, STOCK, "all.csv", MODEL, best_precision()], stderr=subprocess.DEVNULL)
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--documents", type=int, default=2000)
parser.add_argument("--rounds", type=int, default=2)
args = parser.parse_args()

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    data = pd.DataFrame(dict(zip(["text", "label"], reviews(args.documents), strict=True)))
    data.to_csv("all.csv", index=False)
    data[:40].assign(text=data["text"].str[:60]).to_csv("few.csv", index=False)
    print(f"{len(data):,} reviews, {MODEL} in {best_precision()}, XGBoost, 510 tokens, five folds")
    started = time.perf_counter()
    ours("few.csv")
    fixed = time.perf_counter() - started
    seconds = race(lambda: ours("all.csv"), {"stock": stock}, args.rounds)
    scores = pd.read_csv("results/bench/scores.csv").query("metric == 'mcc'")["value"].map("{:.3f}".format)
    print(
        f"  agreement: MCC of head and text_guide {' '.join(scores)}; "
        f"stock, on other folds, {Path('stock.txt').read_text().strip()}"
    )
    print(f"  start-up and scheduling: {fixed:.1f} s, {fixed / seconds:.0%} of the study")
    print(
        "  one more strategy:", re.findall("encoded .*", ours("all.csv", ["head", "text_guide", "tail"], cold=False))[0]
    )
