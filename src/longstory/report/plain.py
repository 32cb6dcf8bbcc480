"""Metrics, strategies and classifiers in ordinary words."""

from typing import Any

import pandas as pd

from longstory.report.results import METRIC_NAMES, Results

METRICS = {
    "mcc": "is 1 when every answer is right and 0 for guessing, however uneven the classes",
    "macro_f1": "is 1 when no label is missed or wrongly given, and weighs a rare class as much as a common one",
    "micro_f1": "is 1 when no label is missed or wrongly given, and falls alike for each that is",
    "accuracy": "is the share of documents that get the right answer",
    "exact_match": "is the share of documents whose labels are all right",
    "roc_auc": "is 1 when every document of a class is ranked above all others, and 0.5 for guessing",
}
STRATEGIES = {
    "head": "the start",
    "middle": "the middle",
    "tail": "the end",
    "head_middle": "the start and the middle",
    "middle_tail": "the middle and the end",
    "head_tail": "the start and the end",
    "head_middle_tail": "the start, the middle and the end",
    "position": "fixed stretches",
    "full": "as much as it takes",
    "until_sure": "one passage after another until it is sure",
    "random": "random sentences",
    "extractive": "the most central sentences",
    "text_guide": "the surroundings of telling words",
    "evidence": "the passages that bear most on the label",
    "abstractive": "a generated summary",
    "gold_extractive": "the corpus's own extract",
    "gold_abstractive": "the corpus's own summary",
    "supplied": "your own summary",
}


def metric_in_words(results: Results) -> str:
    return f"Choices are ranked by {METRIC_NAMES[results.metric]}, which {METRICS[results.metric]}."


def strategy_in_words(results: Results, strategy: str) -> str:
    """What it has a classifier read."""
    return STRATEGIES.get(results.study["strategies"][strategy]["kind"], "what your own strategy keeps")


def classifier_in_words(results: Results, classifier: str) -> str:
    own = results.classifier(classifier)
    if "model" not in own:
        return "a model of words alone"
    model = f"the language model {own['model'].rstrip('/').rpartition('/')[2]}"
    model += ", fine-tuned" if own["kind"] == "finetune" else ""
    return f"a model of the words together with {model}" if own.get("words") or own.get("with_tfidf") else model


def choice_in_words(results: Results, choice: Any) -> str:
    """`choice` is a row of a table of choices."""
    budget = f", {choice['budget']} {choice['unit']} of each document" if pd.notna(choice["budget"]) else ""
    reads = strategy_in_words(results, choice["strategy"])
    if results.study["strategies"][choice["strategy"]]["kind"] == "full":
        reach = results.run(choice)["reach"] or reads
        reads = f"the {reach}" if reach.startswith(("first", "whole")) else reach
    return f"{classifier_in_words(results, choice['classifier'])}, reading {reads}{budget}"
