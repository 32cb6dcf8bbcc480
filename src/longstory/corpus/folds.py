"""Divides the documents into train, dev and test, once for each fold."""

from typing import Literal

import numpy as np
import pandas as pd

from longstory.corpus.duplicates import groups_of, near_copies
from longstory.corpus.names import option
from longstory.corpus.strata import apportion, deal
from longstory.errors import LongstoryError
from longstory.labels import are_several, counts, rarest, some_of
from longstory.progress import log

SEED = 0
DEV_SHARE = 0.1
PARTS = np.array(["train", "dev", "test", "unused"])
TRAIN, DEV, TEST, UNUSED = range(4)


def make_folds(
    kept: pd.DataFrame,
    *,
    folds: int,
    dev: Literal["from_train", "from_heldout"],
    length_bins: list[int] | None,
    keep_copies: bool = False,
    repeats: int = 1,
) -> pd.DataFrame:
    """A line for each fold and document: `repeat`, `fold`, `row` (its position in `kept`), `part` and `group`.

    A group joins the corpus's own groups with near-duplicates, and is never divided by a choice made here.
    A `fold` or `split` column in `kept` is followed, and then `folds` is not used; but a near copy of a test
    document is `unused`. The table's `attrs["cautions"]` say what weakens a result on these folds.
    """
    clusters = near_copies(kept["text"])
    groups = groups_of(kept, clusters)
    documents = kept[["label", "words"]].assign(group=groups).reset_index(drop=True)
    given = next((column for column in ("fold", "split") if column in kept), None)
    if given == "split":
        divisions = {(0, 1): _own_split(kept["split"])}
    else:
        dealt = (
            [_own_folds(kept["fold"])]
            if given
            else [_deal_folds(documents, folds, dev, length_bins, SEED + repeat) for repeat in range(repeats)]
        )
        divisions = {
            (repeat, fold): np.where(held_in == fold, TEST, TRAIN)
            for repeat, held_in in enumerate(dealt)
            for fold in np.unique(held_in)
        }

    tables, copied, shared, unseen = [], set[int](), set[int](), set[str]()
    for (repeat, fold), parts in divisions.items():
        rng = np.random.default_rng([SEED, abs(fold)])
        copies = np.flatnonzero((parts != TEST) & np.isin(clusters, clusters[parts == TEST]))
        copied.update(copies)
        if not keep_copies:
            parts[copies] = UNUSED
        if "group" in kept:
            named = kept["group"].to_numpy()
            shared.update(np.flatnonzero((parts == TEST) & (named != "") & pd.Index(named).isin(named[parts < TEST])))
        if dev == "from_heldout" and given != "split":
            heldout = documents[parts == TEST]
            # In the user's own fold, what is dev must not depend on the labels of what is test.
            strata = _strata(heldout.assign(label="") if given else heldout, length_bins, 1)
            parts[heldout.index[_quarter(strata, heldout["group"].to_numpy(), fold, rng)]] = DEV
        unseen |= _unlearned(documents["label"], parts, fold)
        if DEV not in parts:
            training = documents[parts == TRAIN]
            parts[training.index[choose_dev(training, length_bins, fold)]] = DEV
        tables.append(
            pd.DataFrame(
                {"repeat": repeat, "fold": fold, "row": documents.index, "part": PARTS[parts], "group": groups}
            )
        )
    table = pd.concat(tables, ignore_index=True)
    fate = "were kept, which flatters the scores" if keep_copies else "were left out of training"
    cautions = {
        f"{len(copied):,} near copies of test documents, across your own {given}s, {fate}.": copied,
        f"{len(shared):,} test documents share a group with training ones, which can flatter the scores. "
        f"To keep groups apart, give {option(given or '', 'false')}.": shared,
        f"A fold has no training document of {some_of(sorted(unseen))}.": unseen,
    }
    table.attrs["cautions"] = [caution for caution, found in cautions.items() if found]
    return table


def _strata(documents: pd.DataFrame, length_bins: list[int] | None, folds: int) -> np.ndarray:
    """A number for each label and length bin, with one label's strata side by side."""
    labels, classes = pd.factorize(rarest(documents["label"]), sort=True)
    if length_bins is None:
        # Up to five bins, but few enough that a stratum's share of a fold can spare a dev document.
        bins = min(max(len(documents) // (8 * folds * len(classes)), 1), 5)
        length_bins = np.quantile(documents["words"], np.arange(1, bins) / bins).tolist()
    lengths = np.searchsorted(sorted(length_bins), documents["words"])
    return np.unique(labels * (len(length_bins) + 1) + lengths, return_inverse=True)[1]


def _deal_folds(documents: pd.DataFrame, folds: int, dev: str, length_bins: list[int] | None, seed: int) -> np.ndarray:
    _check_enough(documents, folds)
    strata, groups = _strata(documents, length_bins, folds), documents["group"].to_numpy()
    sizes = np.bincount(strata)[:, None]
    # The paper gives every stratum's larger parts to the first folds. Taking turns keeps folds equal.
    turn = 0 if dev == "from_heldout" else np.cumsum(sizes, axis=0) - sizes
    quotas = sizes // folds + ((np.arange(folds) - turn) % folds < sizes % folds)
    held_in = deal(strata, groups, quotas, np.random.default_rng(seed))
    for empty in np.setdiff1d(np.arange(folds), held_in):
        richest = pd.Series(groups).groupby(held_in).nunique().idxmax()
        held_in[groups == _smallest(groups[held_in == richest])] = empty
    group_sizes = np.bincount(groups)
    if seed == SEED and (tied := group_sizes[group_sizes > 1].sum()):
        log.info(
            f"{tied:,} documents share a fold with their group or near-duplicates "
            f"({(group_sizes > 1).sum():,} such groups, the largest of {group_sizes.max():,})."
        )
    return held_in + 1


def _quarter(strata: np.ndarray, groups: np.ndarray, fold: int, rng: np.random.Generator) -> np.ndarray:
    """Which held-out documents are dev: a quarter of each stratum, rounded down."""
    if len(set(groups)) < 2:
        raise LongstoryError(
            f"Fold {fold} holds too few groups or documents for both dev and test. "
            "Use `dev: from_train`, or fewer folds."
        )
    is_dev = _choose(strata, groups, np.bincount(strata) // 4, rng)
    return is_dev if 0 < is_dev.sum() < len(is_dev) else groups == _smallest(groups)


def choose_dev(training: pd.DataFrame, length_bins: list[int] | None, fold: int) -> np.ndarray:
    """Which training documents are dev. It sees no others, and leaves every class some to train on."""
    strata, groups = _strata(training, length_bins, 2), training["group"].to_numpy()
    labels, rng = pd.factorize(rarest(training["label"]))[0], np.random.default_rng([SEED, abs(fold)])
    is_dev = _choose(strata, groups, apportion(np.bincount(strata), DEV_SHARE), rng)
    for label in np.setdiff1d(labels, labels[~is_dev]):
        is_dev[groups == groups[labels == label][0]] = False
    if is_dev.any():
        return is_dev
    for group in training["group"].value_counts(ascending=True).index:
        if len(set(labels[groups != group])) == labels.max() + 1:
            return groups == group
    raise LongstoryError(
        f"Fold {fold} trains on too few groups or documents to spare any for dev. Add documents, or use finer groups."
    )


def _choose(strata: np.ndarray, groups: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return deal(strata, groups, np.column_stack([np.bincount(strata) - wanted, wanted]), rng) == 1


def _smallest(groups: np.ndarray) -> int:
    names, sizes = np.unique(groups, return_counts=True)
    return names[sizes.argmin()]


def _own_folds(folds: pd.Series) -> np.ndarray:
    if folds.nunique() < 2:
        raise LongstoryError("Only one of your folds is left after filtering. Keep more, or set `fold: false`.")
    return folds.to_numpy()


def _own_split(split: pd.Series) -> np.ndarray:
    for part in ("train", "test"):
        if not (split == part).any():
            raise LongstoryError(f"Your split has no {part} documents left. Keep more, or set `split: false`.")
    return pd.Index(PARTS).get_indexer(split)


def _check_enough(documents: pd.DataFrame, folds: int) -> None:
    # One of several labels that is too rare is learned where it can be, and stops nothing.
    labels = pd.Series("any", documents.index) if are_several(documents["label"]) else documents["label"]
    classes = documents.groupby(labels)["group"].agg(["size", "nunique"]).sort_values("size", kind="stable")
    name, size = classes.index[0][:40], classes["size"].iloc[0]
    if size < folds:
        common = (classes["size"] >= folds).sum()
        mends = ["Add documents", "merge it with another class"]
        mends += [f"set `folds: {size}`"] * int(size > 1) + [f"set `top_classes: {common}`"] * int(common > 1)
        raise LongstoryError(
            f"Class {name!r} is too rare for {folds} folds: it has {size} document{'s' * int(size > 1)}. "
            f"{', '.join(mends[:-1])} or {mends[-1]}."
        )
    if (count := documents["group"].nunique()) < folds:
        raise LongstoryError(
            f"There are too few groups for {folds} folds: {count}, with near-duplicates counted as one. "
            "Use fewer folds or finer groups, or bring your own `fold` column."
        )
    if classes["nunique"].min() < 2:
        raise LongstoryError(
            f"Class {classes['nunique'].idxmin()[:40]!r} is all one group or near-duplicates, so "
            "it cannot be both learned and tested. Add documents, use finer groups, or leave the class out."
        )


def _unlearned(labels: pd.Series, parts: np.ndarray, fold: int) -> set[str]:
    learned = set(counts(labels[parts == TRAIN]).index)
    if TRAIN not in parts:
        raise LongstoryError(
            f"In fold {fold}, every training document is a near copy of a test one. Set `keep_copies: true` to go on."
        )
    if len(learned) < 2:
        raise LongstoryError(
            f"Fold {fold} would train on one class only, {''.join(learned)[:40]!r}. "
            "Spread each class over more folds or groups."
        )
    return set(counts(labels).index) - learned
