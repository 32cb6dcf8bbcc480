"""Text Guide's word lists as results: the top words, and how far the folds agree on them."""

from itertools import combinations

import numpy as np
import pandas as pd

TOP = 30
STABILITY_AT = (10, 30, 100)


def most_important(lists: pd.DataFrame) -> pd.DataFrame:
    """For each list, the words of highest mean importance over the folds. An unlisted word counts as zero."""
    tables = []
    for (dataset, strategy), own in lists.groupby(["dataset", "strategy"], sort=False):
        importance = own.pivot(index="word", columns="fold", values="importance").fillna(0)
        in_top = own.groupby("fold").head(TOP)["word"].value_counts().reindex(importance.index, fill_value=0)
        table = pd.DataFrame({
            "importance": importance.mean(axis=1),
            "lowest": importance.min(axis=1),
            "highest": importance.max(axis=1),
            f"folds with it in their top {TOP}": in_top,
        }).nlargest(TOP, "importance").reset_index()  # fmt: skip
        tables.append(pd.DataFrame({"dataset": dataset, "strategy": strategy, "rank": table.index + 1}).join(table))
    return pd.concat(tables, ignore_index=True)


def stability(lists: pd.DataFrame) -> pd.DataFrame:
    """The share of their top words that two folds have in common, averaged over all pairs of folds."""
    rows = []
    for (dataset, strategy), own in lists.groupby(["dataset", "strategy"], sort=False):
        pairs = list(combinations([words.tolist() for _, words in own.groupby("fold")["word"]], 2))
        shared = {
            f"shared in top {top}": np.mean([len({*a[:top]} & {*b[:top]}) / len(a[:top]) for a, b in pairs] or np.nan)
            for top in STABILITY_AT
        }
        rows.append({"dataset": dataset, "strategy": strategy, **shared})
    return pd.DataFrame(rows)


def distinct_lists(lists: pd.DataFrame) -> pd.DataFrame:
    """Variants that share a list show it once, under the first one's name."""
    contents = (
        lists.groupby(["dataset", "strategy"], sort=False)["word"]
        .agg(lambda words: " ".join(words.tolist()))
        .reset_index()
    )
    return lists.merge(contents.drop_duplicates(["dataset", "word"])[["dataset", "strategy"]])
