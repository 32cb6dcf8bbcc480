"""Decides which documents take part, and records why the others do not."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from longstory.corpus import limits
from longstory.corpus.duplicates import copies, unite
from longstory.corpus.strata import apportion
from longstory.errors import LongstoryError
from longstory.progress import log

if TYPE_CHECKING:
    from longstory.study.dataset import Filtering

MENDS = {
    "empty text": "Check the `text` column.",
    "empty label": "Check the `label` column.",
    "conflicting labels": "Give each document one label.",
    "rare class": "Raise `top_classes`.",
    "too short": "Lower `min_words`; a script without spaces has few words.",
    "too long": "Raise `max_words`.",
    "not sampled": "Raise `sample`.",
}


def filter_corpus(corpus: pd.DataFrame, filtering: Filtering) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The documents kept, and the others' `id`, `label`, `words`, `reason` and, for copies, `same_as`."""
    corpus = corpus.reset_index(drop=True)
    keys = copies(corpus["text"])
    fates = screen(corpus, keys, keep_copies=filtering.keep_copies)
    labels, words = corpus["label"], corpus["words"]
    _refuse_several_labels(fates)

    def left() -> pd.Series:
        return fates["reason"] == ""

    def drop(rows: pd.Series, reason: str) -> None:
        fates.loc[rows & left(), "reason"] = reason

    drop(labels.isin(filtering.without_classes), "class set aside")
    if filtering.top_classes:
        counts = labels[left()].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        drop(~labels.isin(counts.index[: filtering.top_classes]), "rare class")
    _refuse_free_text(labels[left()])
    drop(words < (filtering.min_words or 0), "too short")
    drop(words > (filtering.max_words or np.inf), "too long")
    if filtering.sample and filtering.sample < left().sum():
        drop(~corpus.index.to_series().isin(_sample(labels[left()], filtering.sample)), "not sampled")

    if "group" in corpus:
        # Two groups that held one text stay tied when a copy goes.
        united = unite(np.where(corpus["text"] == "", -1 - corpus.index, keys), corpus["group"])
        corpus["group"] = corpus["group"].replace("", None).groupby(united).transform("first").fillna("")
    kept = corpus[left()].reset_index(drop=True)
    dropped = corpus[["id", "label", "words"]].join(fates)[~left()].reset_index(drop=True)
    _report(kept, dropped)
    return kept, dropped


def screen(corpus: pd.DataFrame, keys: np.ndarray, *, keep_copies: bool = False) -> pd.DataFrame:
    """For each row, `reason` and `same_as` if it is empty or a copy, or else "". Copies share a key."""
    fates = pd.DataFrame({"reason": "", "same_as": ""}, index=corpus.index, dtype=str)
    fates.loc[corpus["label"] == "", "reason"] = "empty label"
    fates.loc[corpus["text"] == "", "reason"] = "empty text"
    # The copy to keep is the test set's, whatever training calls it: that set stays whole, and unseen.
    rank = corpus["split"].map({"test": 0, "dev": 1, "train": 2}) if "split" in corpus else 1
    rows = corpus[["id", "label"]].assign(key=keys, rank=rank)[fates["reason"] == ""].sort_values("rank", kind="stable")
    if keep_copies:
        rows["key"] = rows.assign(fold=corpus.get("fold", 0)).groupby(["key", "rank", "fold"]).ngroup()
    rows = rows[rows["key"].duplicated(keep=False)]
    alike, is_later = rows.groupby("key"), rows["key"].duplicated()
    conflicts = rows.groupby(["key", rows["rank"] == 0])["label"].transform("nunique") > 1
    other = alike["id"].transform("first").where(is_later, alike["id"].transform("last"))
    gone = rows.index[is_later | conflicts]
    fates.loc[gone, "reason"] = np.where(conflicts[gone], "conflicting labels", "duplicate")
    fates.loc[gone, "same_as"] = other[gone]
    return fates


def _sample(labels: pd.Series, size: int) -> pd.Index:
    shuffled = labels.iloc[np.random.default_rng(0).permutation(len(labels))]
    counts = labels.value_counts().sort_index()
    quotas = pd.Series(apportion(counts.to_numpy(), size / len(labels)), index=counts.index)
    if size >= 100:  # a rare class gets enough for the usual five folds, or is left to the export
        quotas = quotas.clip(lower=5).where((counts >= 5) | (quotas == counts), 0)
    return shuffled.index[shuffled.groupby(shuffled).cumcount() < shuffled.map(quotas)]


def _refuse_several_labels(fates: pd.DataFrame) -> None:
    conflicts = (fates["reason"] == "conflicting labels").sum()
    if conflicts > len(fates) / 2:
        raise LongstoryError(
            f"{conflicts:,} of {len(fates):,} rows repeat a text under another label, so documents have "
            "several labels. Longstory takes one for each: keep one, or check the `text` column."
        )


def _refuse_free_text(labels: pd.Series) -> None:
    classes = labels.nunique()
    if classes > max(len(labels) / 2, 10):
        raise LongstoryError(
            f"The labels look like free text: {classes:,} different ones in {len(labels):,} documents, "
            f"such as {labels.iloc[0][:40]!r}. Set `label` to the column of classes."
        )
    if classes > limits.CLASSES:
        raise LongstoryError(
            f"There are {classes:,} classes, over the limit of {limits.CLASSES:,}. "
            "Check the `label` column, or keep the commonest with `top_classes`."
        )


def _report(kept: pd.DataFrame, dropped: pd.DataFrame) -> None:
    reasons = dropped["reason"].value_counts()
    counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    mend = next((MENDS[reason] for reason in reasons.index if reason in MENDS), MENDS["empty label"])
    if kept.empty:
        raise LongstoryError(f"No document is left: {counts or 'there were none'}. {mend}")
    if kept["label"].nunique() == 1:
        only = kept["label"].iloc[0]
        if dropped["label"].isin([only, ""]).all():
            mend = "Check the `label` column."
        raise LongstoryError(
            f"There is only one class, {only[:40]!r}{counts and f', after dropping {counts}'}; "
            f"a classifier needs two. {mend}"
        )
    log.info(f"Kept {len(kept):,} of {len(kept) + len(dropped):,} documents{counts and f'; dropped {counts}'}.")
