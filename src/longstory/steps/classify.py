"""Train and test one classifier on one strategy's texts, in every fold, with one seed."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from longstory.cache.receipts import BY_TEXT
from longstory.classify.classifier import Context, Read, make_classifier
from longstory.classify.usage import recipe_for
from longstory.files import read_json, remove
from longstory.parquet import read_column, write_table
from longstory.pipeline import Fold, Pipeline
from longstory.progress import Progress
from longstory.steps.handover import read_folds, shortened_texts
from longstory.study.classifier import load_classifier


def classify(
    *,
    documents: Path,
    folds: Path,
    shortened: Path,
    classifier: dict[str, Any],
    context: dict[str, Any],
    limit: dict[str, Any],
    seed: str,
    predictions: Path,
    work: Path,
    card: Path | None = None,
    vectors: Any = (),
) -> None:
    """Finished folds wait in `work`, which outlives a failed job. The `vectors` are found in the store."""
    sources, labels = read_column(documents, "text"), np.array(read_column(documents, "label"))
    model, parts, finished = read_json(card) if card else {}, read_folds(folds), {}
    given = Context(**context, card=model, recipe=recipe_for(model, classifier, **limit), stores=BY_TEXT)
    pipeline = Pipeline(classifier=make_classifier(load_classifier(classifier), given))
    for fold in parts:
        with suppress(OSError, ValueError):
            finished[fold.number] = pd.read_parquet(work / f"{fold.number}.parquet")
    progress = Progress("folds", len(parts) - len(finished))
    for number, texts in shortened_texts(sources, shortened):
        if served := [fold for fold in parts if fold.number not in finished and number in (None, fold.number)]:
            read = pipeline.classifier.read(texts, sources)
        for fold in served:
            finished[fold.number] = table = _train_and_test(
                pipeline, read, labels, fold, int(seed), work / str(fold.number)
            )
            write_table(table, work / f"{fold.number}.parquet", **table.attrs)
            remove(work / str(fold.number))
            progress.advance()
    tables = [finished[fold.number] for fold in parts]
    write_table(pd.concat(tables), predictions, folds=[table.attrs for table in tables])


def _train_and_test(
    pipeline: Pipeline, read: Read, labels: NDArray[Any], fold: Fold, seed: int, work: Path
) -> pd.DataFrame:
    started = time.perf_counter()
    pipeline.fit_classifier(read.features, labels, fold, seed, work)
    trained, classifier, classes = time.perf_counter(), pipeline.classifier, pipeline.classes_
    probabilities = classifier.predict_proba(read.features[fold.test]).astype(np.float32)
    facts = {
        "fold": fold.number,
        "train_seconds": trained - started + float(read.seconds[[*fold.train, *fold.dev]].sum()),
        "predict_seconds": time.perf_counter() - trained + float(read.seconds[fold.test].sum()),
        "device": classifier.device,
        "chosen": classifier.chosen,
    }
    # A class that the training part lacks gets a probability of zero.
    by_class = pd.DataFrame(probabilities, columns=classes).reindex(columns=np.unique(labels), fill_value=np.float32(0))
    table = pd.DataFrame({
        "fold": fold.number,
        "row": fold.test,
        "group": fold.groups[fold.test],
        "tokens": read.tokens[fold.test],
        "cut": read.cut[fold.test],
        "predicted": classes[probabilities.argmax(axis=1)],
    }).join(by_class.add_prefix("p_"))  # fmt: skip
    table.attrs = facts
    return table
