"""Text Guide, and a study of it, as an expert would write them with the stock libraries."""

import re

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import PredefinedSplit
from xgboost import XGBClassifier

TERM = re.compile(r"\w\w+")
WORDS = 400  # about as many as make 510 tokens
BATCH = 8


def word_list(texts, labels, size=4000):
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(texts)
    chosen = np.argsort(-mutual_info_classif(counts, labels, n_jobs=-1).round(12), kind="stable")[:size]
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


def load(name, precision):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, model_kwargs={"dtype": "bfloat16" if precision == "bf16" else "float32"})
    model.max_seq_length = 512
    model.encode(["A first pass is slow."])
    return model


def study(path, folds, model):
    """Each strategy's MCC. Vectors are remembered by their text, which is no option of the libraries."""
    data, known = pd.read_csv(path), {}
    texts, labels = data["text"].to_numpy(), pd.factorize(data["label"])[0]

    def encode(texts):
        new = [text for text in texts if text not in known]
        known.update(zip(new, model.encode(new, batch_size=BATCH), strict=True))
        return np.array([known[text] for text in texts])

    head, predicted = encode(texts), np.zeros((2, len(texts)), int)
    for train, test in PredefinedSplit(folds).split():
        guided = encode(text_guide(texts[train], labels[train], texts, WORDS))
        for row, vectors in enumerate([head, guided]):
            predicted[row, test] = XGBClassifier().fit(vectors[train], labels[train]).predict(vectors[test])
    return {name: matthews_corrcoef(labels, row) for name, row in zip(["head", "text_guide"], predicted, strict=True)}
