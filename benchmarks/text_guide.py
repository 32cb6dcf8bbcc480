"""Times Text Guide's fit and shortening of long reviews, beside scikit-learn, XGBoost and plain Python."""

import argparse

import numpy as np
import stock_text_guide
from timing import race, reviews

from longstory import TextGuide

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--documents", type=int, default=1400)
parser.add_argument("--rounds", type=int, default=3)
args = parser.parse_args()

texts, labels = reviews(args.documents, longer_than=510)
train, kept = slice(len(texts) * 4 // 5), {}
ways = {
    "ours": lambda: TextGuide(budget=510).fit(texts[train], labels[train]).transform(texts),
    "stock": lambda: stock_text_guide.text_guide(texts[train], labels[train], texts, 510),
}
stock_text_guide.word_list(texts[:20], labels[:20])  # starts scikit-learn's workers
TextGuide().fit(texts[:20], labels[:20])
print(f"{len(texts):,} reviews of over 510 words, fitted on four fifths")
race(
    lambda: kept.update(ours=ways["ours"]()),
    {"stock": lambda: kept.update(stock=ways["stock"]())},
    args.rounds,
    floor=10,
    goal=25,
)
shared = [
    len(set(a.split()) & set(b.split())) / len(set(b.split())) for a, b in zip(kept["ours"], kept["stock"], strict=True)
]
print(f"  agreement: {np.mean(shared):.1%} of the words kept are the same")
