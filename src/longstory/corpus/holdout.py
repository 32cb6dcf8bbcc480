"""A dataset's documents: those to study, and a test set that is kept from the study."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from longstory.corpus.duplicates import near_copies
from longstory.corpus.filter import filter_corpus
from longstory.corpus.labels import spelt_as
from longstory.corpus.read import read_corpus
from longstory.errors import LongstoryError
from longstory.labels import are_several, counts

if TYPE_CHECKING:
    from longstory.study.dataset import Dataset

HELD_OUT, NEAR_COPY = "held out for the test", "near copy of a test document"


class Documents(NamedTuple):
    kept: pd.DataFrame
    dropped: pd.DataFrame
    test: pd.DataFrame


def documents_for(dataset: Dataset, path: Path | None, *, with_test: bool = False) -> Documents:
    return documents_in(read_corpus(dataset, path), dataset, with_test=with_test)


def documents_in(corpus: pd.DataFrame, dataset: Dataset, *, with_test: bool = False) -> Documents:
    """`with_test` makes the test documents part of those kept."""
    if not dataset.test:
        return Documents(*filter_corpus(corpus, dataset), corpus[:0])
    own = corpus["split"] == "test" if "split" in corpus else pd.Series(False, corpus.index)
    corpus, path = corpus.drop(columns="split", errors="ignore"), dataset.path or dataset.source
    known, several = corpus["label"][~own & (corpus["label"] != "")], are_several(corpus["label"])
    if dataset.test_file:
        reading: dict[str, Any] = dict.fromkeys(["fold", "split", "summary", "extract"], False)
        reading |= {"source": None, "several_labels": dataset.several_labels or several}
        test = read_corpus(dataset.model_copy(update=reading), dataset.test_file)
    elif not len(test := corpus[own]):
        raise LongstoryError(f"{path} has no split with a test part. Set `test` to a file, or remove it.")
    if len(known):
        test = test.assign(label=spelt_as(test["label"], counts(known).index, several))
    if with_test:
        if dataset.test_file:
            added = test.assign(id="test-" + test["id"], group=test.get("group", ""))
            corpus = pd.concat([corpus, added], join="inner")
        return Documents(*filter_corpus(corpus, dataset), test[:0])
    clusters = near_copies([*corpus["text"], *test["text"]])
    copied = np.isin(clusters[: len(corpus)], clusters[len(corpus) :]) & (corpus["text"] != "")
    apart = own | (copied & (not dataset.keep_copies))
    if apart.all():
        raise LongstoryError(f"Every document of {path} is in the test set too. Give other documents to test on.")
    kept, dropped = filter_corpus(corpus[~apart], dataset)
    if "group" in kept and "group" in test and (shared := test["group"].isin({*kept["group"]} - {""}).sum()):
        kept.attrs["cautions"] = [
            f"{shared:,} test documents share a group with training ones, which can flatter the test's score."
        ]
    aside = corpus[["id", "label", "words"]].assign(reason=np.where(own, HELD_OUT, NEAR_COPY), same_as="")[apart]
    return Documents(kept, pd.concat([dropped, aside], ignore_index=True), test.reset_index(drop=True))
