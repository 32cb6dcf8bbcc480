"""Text Guide, and a study of it, as an expert would write them with the stock libraries.

python benchmarks/stock_text_guide.py DATA.csv MODEL PRECISION
"""

import re
import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedKFold
from xgboost import XGBClassifier

TERM = re.compile(r"\w\w+")


def word_list(texts, labels, size=4000):
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(texts)
    chosen = np.argsort(-mutual_info_classif(counts, labels).round(12), kind="stable")[:size]
    importance = XGBClassifier().fit(counts[:, chosen], labels).feature_importances_
    return vectorizer.get_feature_names_out()[chosen[np.argsort(-importance, kind="stable")]].tolist()


def shorten(text, ranks, budget):
    """One pass over the words with a dictionary, so it is linear too."""
    words = text.split()
    if len(words) <= budget:
        return text
    first = {}
    for place, word in enumerate(words):
        for term in TERM.findall(word.lower()):
            if term in ranks:
                first.setdefault(ranks[term], place)
    kept = dict.fromkeys(range(budget // 10))
    for rank in sorted(first):
        kept.update(dict.fromkeys(range(max(first[rank] - 3, 0), min(first[rank] + 4, len(words)))))
        if len(kept) >= budget:
            break
    kept.update(dict.fromkeys(range(len(words))))
    return " ".join(words[place] for place in list(kept)[:budget])


def text_guide(train, labels, texts, budget):
    ranks = {word: rank for rank, word in enumerate(word_list(train, labels))}
    return [shorten(text, ranks, budget) for text in texts]


def study(path, name, precision):
    """Head truncation is encoded once, and Text Guide's texts once a fold."""
    from sentence_transformers import SentenceTransformer

    data = pd.read_csv(path)
    texts, labels = data["text"].to_numpy(), pd.factorize(data["label"])[0]
    model = SentenceTransformer(name, model_kwargs={"dtype": "bfloat16" if precision == "bf16" else "float32"})
    model.max_seq_length = 512
    head, predicted = model.encode(list(texts), batch_size=8), np.zeros((2, len(texts)), int)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels):
        # About as many words as make 510 tokens.
        guided = model.encode(text_guide(texts[train], labels[train], texts, 400), batch_size=8)
        for row, vectors in enumerate([head, guided]):
            predicted[row, test] = XGBClassifier().fit(vectors[train], labels[train]).predict(vectors[test])
    print(*(f"{matthews_corrcoef(labels, row):.3f}" for row in predicted))


if __name__ == "__main__":
    study(*sys.argv[1:])
