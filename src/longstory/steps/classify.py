"""Train and test one classifier on one strategy's texts, in every fold, with one seed."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from longstory.cache.receipts import BY_TEXT
from longstory.classify.classifier import Context, Read, make_classifier
from longstory.classify.usage import recipe_for
from longstory.explanation import quoted
from longstory.files import read_json, remove
from longstory.labels import classes_of, from_indicator, indicator
from longstory.learners.examples import Probabilities
from longstory.parquet import read_column, read_facts, write_table
from longstory.pipeline import Fold, Pipeline
from longstory.progress import Progress
from longstory.shorten.document import Shortened
from longstory.stats import several
from longstory.stats.metrics import metric_for, score
from longstory.stats.quality import surest_mistakes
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
    until_sure: dict[str, Any] | None = None,
    repeating: bool = False,
) -> None:
    """Finished folds wait in `work`, which outlives a failed job. The `vectors` are found in the store."""
    sources, labels = read_column(documents, "text"), np.array(read_column(documents, "label"), object)
    # A strategy that learns has texts for the first deal alone.
    parts = read_folds(folds, repeating=repeating and not read_facts(shortened)["learns"])
    model, finished, files = (
        read_json(card) if card else {},
        {},
        {key: work / "{}-{}.parquet".format(*key) for key in parts},
    )
    given = Context(
        **context, card=model, recipe=recipe_for(model, classifier, **limit), stores=BY_TEXT, until_sure=until_sure
    )
    pipeline = Pipeline(classifier=make_classifier(load_classifier(classifier), given))
    for key, file in files.items():
        with suppress(OSError, ValueError):
            finished[key] = pd.read_parquet(file)
    progress = Progress("folds", len(parts) - len(finished))
    for number, kept in shortened_texts(sources, shortened):
        if served := [key for key, fold in parts.items() if key not in finished and number in (None, fold.number)]:
            read = pipeline.classifier.read([each.text for each in kept], sources)
        for key in served:
            table, facts = _train_and_test(pipeline, read, labels, parts[key], int(seed), files[key].with_suffix(""))
            if not key[0]:
                facts["mistakes"] = _mistakes(pipeline, read, table, labels, sources, kept)
            finished[key] = table.assign(repeat=key[0])
            finished[key].attrs = facts | {"repeat": key[0]}
            write_table(finished[key], files[key], **finished[key].attrs)
            remove(files[key].with_suffix(""))
            progress.advance()
    tables = [finished[key] for key in parts]
    write_table(pd.concat(tables), predictions, folds=[table.attrs for table in tables])


def _train_and_test(
    pipeline: Pipeline, read: Read, labels: NDArray[Any], fold: Fold, seed: int, work: Path
) -> tuple[pd.DataFrame, dict[str, Any]]:
    started = time.perf_counter()
    pipeline.fit_classifier(read.features, labels, fold, seed, work)
    trained, classifier, classes = time.perf_counter(), pipeline.classifier, pipeline.classes_
    decision, features = pipeline.decision_, read.features[fold.test]
    probabilities = decision.calibrate(classifier.predict_proba(features)).astype(np.float32)
    predicting, (tokens, reading) = time.perf_counter() - trained, classifier.spent(read, fold.test)
    truth = indicator(labels[fold.test], every := classes_of(labels))

    def scores(found: Probabilities) -> dict[str, float | None]:
        """Of the study's metric, which ranks the probabilities or counts the answers."""
        found, metric = decision.calibrate(found), metric_for(classifier.context.metric, decision.several)
        said = found if metric == "roc_auc" else decision.answer(found)
        whole = pd.DataFrame(said, columns=classes, dtype=float).reindex(columns=every, fill_value=0).to_numpy()
        value = (
            several.score(metric, truth, csr_array(whole)) if decision.several else score(metric, truth.indices, whole)
        )
        return {metric: None if np.isnan(value) else value}

    facts = {
        "fold": fold.number,
        "train_seconds": trained - started + float(read.seconds[[*fold.train, *fold.dev]].sum()),
        "predict_seconds": predicting + float(reading.sum()),
        "device": classifier.device,
        "chosen": classifier.chosen,
        "reach": read.reach or (f"first {read.tokens.max():,} tokens" if read.cut.any() else "whole text"),
        "curve": [scores(found) | {"tokens": spent.mean()} for found, spent in classifier.at_other_budgets(features)],
    }
    # A class that the training part lacks gets a probability of zero.
    by_class = pd.DataFrame(probabilities, columns=classes).reindex(columns=every, fill_value=np.float32(0))
    table = pd.DataFrame({
        "fold": fold.number,
        "row": fold.test,
        "group": fold.groups[fold.test],
        "tokens": tokens,
        "cut": read.cut[fold.test],
        "predicted": from_indicator(decision.answer(probabilities), classes, decision.several),
    }).join(by_class.add_prefix("p_"))  # fmt: skip
    return table, facts


def _mistakes(
    pipeline: Pipeline, read: Read, table: pd.DataFrame, labels: Any, sources: list[str], kept: list[Shortened]
) -> list[dict[str, Any]]:
    """With the passages behind each. Where those would take the model another pass, with the start of what it read."""
    found = surest_mistakes(table.assign(label=labels[table["row"]], id=table["row"]))
    for mistake in found:
        row = mistake["id"]
        probabilities = table.loc[table["row"] == row, [f"p_{name}" for name in pipeline.classes_]].to_numpy()
        passages = pipeline.own_account(read.features[np.array([row])], sources[row], kept[row], probabilities)
        mistake["quoted"] = [(kept[row].text[:600], True)] if passages is None else quoted(sources[row], passages[:3])
    return found
