"""From a file of long reviews to a model: `compare --minutes` and `export` from a cold cache, beside `Trainer`.

Stock fine-tunes the same encoder on the first 512 tokens, for Trainer's three epochs. Unless it is to run `--whole`,
for its accuracy, a few steps at each batch size stand for them all.
"""

import argparse
import tempfile
from contextlib import chdir

import numpy as np
import pandas as pd
from commands import longstory
from timing import measure, reviews, verdict
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PrinterCallback,
    Trainer,
    TrainingArguments,
    set_seed,
)

from longstory import load
from longstory.hardware import best_precision, gpus
from longstory.study.classifier import ENGLISH

TIMED = 32  # reviews


def trainer(table, batch_size, epochs):
    set_seed(0)
    options = TrainingArguments(
        per_device_train_batch_size=batch_size,
        num_train_epochs=epochs,
        bf16=best_precision() == "bf16",
        use_cpu=not gpus(),
        save_strategy="no",
        disable_tqdm=True,
    )
    model = AutoModelForSequenceClassification.from_pretrained(ENGLISH)
    made = Trainer(model, options, train_dataset=tokenized(table), processing_class=tokenizer)
    made.remove_callback(PrinterCallback)
    return made


def tokenized(table):
    return [{**tokenizer(text, truncation=True, max_length=512), "label": label} for text, label in table.to_numpy()]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--documents", type=int, default=400, help="to train on; as many again are tested")
parser.add_argument("--minutes", default="1" if best_precision() == "bf16" else "2")
parser.add_argument("--whole", action="store_true")
args, tokenizer = parser.parse_args(), AutoTokenizer.from_pretrained(ENGLISH)
data = pd.DataFrame(dict(zip(["text", "label"], reviews(2 * args.documents, longer_than=510), strict=True)))
train, test = data[: args.documents], data[args.documents :]

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    train.to_csv("train.csv", index=False)
    commands = ["compare", "train.csv", "--minutes", args.minutes], ["export", "results/train", "model"]
    ours = sum(measure(lambda command=command: longstory(*command))[0] for command in commands)
    accuracy = load("model").score(test["text"], test["label"])
    print(f"{len(train)} reviews\n  longstory {ours:.0f} s, accuracy {accuracy:.3f}", flush=True)

    trainer(train[:8], 8, 1).train()
    each = {size: measure(trainer(train[:TIMED], size, 1).train)[0] / TIMED for size in (4, 8)}
    size = min(each, key=each.get)
    stock = 3 * len(train) * each[size]
    print(f"  Trainer, batch {size}, by {TIMED} reviews: {stock:.0f} s", flush=True)
    if args.whole:
        stock, _ = measure((whole := trainer(train, size, 3)).train)
        theirs = np.mean(whole.predict(tokenized(test)).predictions.argmax(axis=1) == test["label"])
        print(f"  Trainer, whole: {stock:.0f} s, accuracy {theirs:.3f};", verdict("floor", accuracy >= theirs))
    ratio = stock / ours
    print(f"  ratio {ratio:.2f}", verdict("floor 5", ratio >= 5), verdict("goal 20", ratio >= 20), sep="; ")
