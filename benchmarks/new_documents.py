"""Times the model that `compare` and `export` hand over by default, on long reviews that it has not seen.

Stock is sentence-transformers with the same encoder on every chunk of 128 tokens, averaged, under a linear head.
Then a new process's first prediction, and the model's other uses.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from accuracy import CORPORA, divide
from commands import longstory
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import measure, race, verdict

from longstory import load
from longstory.hardware import best_precision
from longstory.neural.device import dtype_of
from longstory.study.classifier import ENGLISH
from longstory.study.dataset import Dataset

CHUNK = 124  # with the prompt and the special tokens, 128


def chunk_vectors(encoder, texts, batch_size=32):
    offsets = encoder.tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True).offset_mapping
    chunks = [
        [text[own[start][0] : own[start : start + CHUNK][-1][1]] for start in range(0, len(own), CHUNK)]
        for text, own in zip(texts, offsets, strict=True)
    ]
    vectors = encoder.encode([chunk for own in chunks for chunk in own], prompt="query: ", batch_size=batch_size)
    return np.array([own.mean(axis=0) for own in np.split(vectors, np.cumsum([*map(len, chunks)])[:-1])])


def in_bulk(model, train, test, args):
    encoder = SentenceTransformer(ENGLISH, model_kwargs={"dtype": dtype_of(best_precision())})
    texts = test["text"].tolist()

    def stock(size):
        return head.predict(chunk_vectors(encoder, texts[: args.timed], size))

    train = train if args.accuracy else train.groupby("label").head(10)  # a head takes as long, however good it is
    head = make_pipeline(StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000))
    head.fit(chunk_vectors(encoder, train["text"].tolist()), train["label"])
    what = model.manifest["studied_as"]
    print(f"{args.timed} new reviews by {what['strategy']} with {what['classifier']}")
    ways = {f"every chunk, batch {size}": partial(stock, size) for size in (8, 32)}
    race(partial(model.predict, texts[: args.timed]), ways, args.rounds, floor=5, goal=20)
    if args.accuracy:
        answers = model.predict(texts), head.predict(chunk_vectors(encoder, texts))
        ours, theirs = (np.mean(each == test["label"]) for each in answers)
        print(f"  accuracy on {len(texts)}: {ours:.3f}, stock {theirs:.3f};", verdict("floor", ours >= theirs - 0.01))


def python(code):
    return partial(subprocess.run, [sys.executable, "-c", code], check=True, capture_output=True)


def first_predictions(text, rounds):
    ours = f"import longstory, sys; longstory.load(%r).predict([{text.replace('%', '%%')!r}])"
    print("A new process's first prediction, with a transformer")
    Path("stock").exists() or SentenceTransformer(ENGLISH).save("stock")
    stock = f"from transformers import pipeline; pipeline('text-classification', 'stock')({text!r}, truncation=True)"
    race(python(ours % "imdb-recommended"), {"pipeline": python(stock)}, rounds, floor=1.5, goal=3)
    print("The same with words alone")
    words = ours % "imdb-full-tfidf" + "; assert 'torch' not in sys.modules"
    stock = "from sklearn.feature_extraction.text import TfidfVectorizer; from sklearn.svm import LinearSVC"
    race(python(words), {"importing scikit-learn": python(stock)}, rounds, floor=1, goal=2)


def other_uses(folder, test):
    model, texts = load(folder), test["text"].tolist()
    test.to_csv("new.csv", index=False)
    uses = {
        "predict, in bulk": (len(texts), lambda: model.predict(texts)),
        "predict, singly": (50, lambda: [model.predict([text]) for text in texts[:50]]),
        "explain": (50, lambda: [*map(model.explain, texts[:50])]),
        "`predict`": (len(texts), lambda: longstory("predict", folder, "new.csv")),
        "`evaluate`": (len(texts), lambda: longstory("evaluate", folder, "new.csv")),
    }
    each = (f"{name} {1000 * measure(use)[0] / count:.1f}" for name, (count, use) in uses.items())
    print(f"{folder}, ms a review:", "; ".join(each))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--timed", type=int, default=100, help="reviews")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--accuracy", action="store_true", help="also train stock's head in full, and score both")
parser.add_argument("--keep", type=Path, help="a folder for the study and the models, which accuracy.py may share")
args, (train, test) = parser.parse_args(), divide(Dataset(**CORPORA[0]))
with tempfile.TemporaryDirectory() as scratch, chdir(args.keep or scratch):
    models = {"imdb-recommended": [], "imdb-full-tfidf": ["--classifier", "tfidf", "--strategy", "full"]}
    if not all(Path(folder).exists() for folder in models):
        train.to_csv("imdb.csv", index=False)
        longstory("compare", "imdb.csv")
        for folder, options in models.items():
            Path(folder).exists() or longstory("export", "results/imdb", folder, *options)
    in_bulk(load("imdb-recommended"), train, test, args)
    first_predictions(test["text"].iloc[0], args.rounds)
    for folder in models:
        other_uses(folder, test)
