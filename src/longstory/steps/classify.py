"""Train and test one classifier on one strategy's texts, in every fold, with one seed."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from longstory.classify.classifier import Classifier, Context, Read, make_classifier
from longstory.files import read_json, remove, write_table
from longstory.learners.examples import Examples
from longstory.progress import Progress
from longstory.steps.tables import Fold, read_column, read_folds, shortened_texts
from longstory.study.classifier import load_classifier


def classify(
    output: Path,
    *,
    corpus: Path,
    folds: Path,
    shortened: Path,
    classifier: dict[str, Any],
    seed: int,
    model: Path | None = None,
    **context: Any,
) -> None:
    sources, labels = read_column(corpus, "text"), np.array(read_column(corpus, "label"))
    learner = make_classifier(load_classifier(classifier), Context(model=read_json(model) if model else {}, **context))
    parts = read_folds(folds)
    # Finished folds wait outside the declared output, which a failed job would lose.
    work = output.with_suffix(".work")
    finished = {fold.number: work / f"{fold.number}.parquet" for fold in parts}
    left = [fold for fold in parts if not finished[fold.number].exists()]
    progress = Progress("folds", len(left))
    for number, texts in shortened_texts(sources, shortened):
        if served := [fold for fold in left if number in (None, fold.number)]:
            read = learner.read(texts, sources)
        for fold in served:
            table, facts = _train_and_test(learner, read, labels, fold, seed, work / str(fold.number))
            write_table(table, finished[fold.number], **facts)
            remove(work / str(fold.number))
            progress.advance()
    tables = [pd.read_parquet(path) for path in finished.values()]
    write_table(pd.concat(tables), output, folds=[table.attrs for table in tables])
    remove(work)


def _train_and_test(
    learner: Classifier, read: Read, labels: NDArray[Any], fold: Fold, seed: int, workdir: Path
) -> tuple[pd.DataFrame, dict[str, Any]]:
    seen = np.concatenate([fold.train, fold.dev])
    dev, balanced = np.arange(len(seen)) >= len(fold.train), learner.settings.class_weight == "balanced"
    # The classes are the training part's: one that it lacks gets a probability of zero.
    examples, classes = Examples.of(read.features[seen], labels[seen], dev, fold.groups[seen], balanced)
    started = time.perf_counter()
    learner.fit(examples, seed, workdir)
    trained = time.perf_counter()
    probabilities = learner.predict_proba(read.features[fold.test]).astype(np.float32)
    facts = {
        "fold": fold.number,
        "train_seconds": trained - started + float(read.seconds[seen].sum()),
        "predict_seconds": time.perf_counter() - trained + float(read.seconds[fold.test].sum()),
        "device": learner.device,
        "chosen": learner.chosen,
    }
    table = pd.DataFrame({
        "fold": fold.number,
        "row": fold.test,
        "group": fold.groups[fold.test],
        "tokens": read.tokens[fold.test],
        "cut": read.cut[fold.test],
        "predicted": classes[probabilities.argmax(axis=1)],
    })  # fmt: skip
    by_class = pd.DataFrame(probabilities, columns=classes).reindex(columns=np.unique(labels), fill_value=np.float32(0))
    return table.join(by_class.add_prefix("p_")), facts
