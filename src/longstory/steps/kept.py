"""What a strategy kept, in figures that need no corpus: lengths, positions and the gold extract."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

POSITIONS = 50
EXAMPLES = 3
LONGEST_EXAMPLE = 20_000  # characters


def tested_versions(shortened: pd.DataFrame, folds: pd.DataFrame) -> pd.DataFrame:
    """A row for each document: as the fold that tests it shortened it, or else the first fold."""
    documents = folds["row"].nunique()
    if len(shortened) == documents:
        return shortened
    tested = folds[folds["part"] == "test"]
    fold = np.zeros(documents, int)
    fold[tested["row"]] = np.searchsorted(np.unique(folds["fold"]), tested["fold"])
    return shortened.iloc[fold * documents + np.arange(documents)].reset_index(drop=True)


def describe_kept(corpus: pd.DataFrame, kept: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`lengths` is a histogram. `coverage` has a row if all that was kept is spans of the source."""
    lengths = kept["length"].value_counts().sort_index().reset_index(name="documents")
    coverage = pd.DataFrame({"hits": pd.array([], "Int64"), "documents": pd.array([], "Int64"), "positions": []})
    if kept["spans"].notna().all():
        sizes = corpus["text"].str.len().to_numpy(int)
        owner, spans = _flatten(kept["spans"])
        hits = _hits(owner, spans, *_flatten(corpus["extract"]), sizes) if "extract" in corpus else None
        positions = _positions(spans / sizes[owner, None]) / len(kept)
        coverage = pd.DataFrame({"hits": pd.array([hits], "Int64"), "documents": [len(kept)], "positions": [positions]})
    return {"lengths": lengths, "coverage": coverage}


def _flatten(spans: pd.Series) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """All documents' spans in one array, with the document that owns each."""
    owner = np.repeat(np.arange(len(spans)), [len(flat) // 2 for flat in spans])
    return owner, np.concatenate(spans.tolist()).astype(np.int64).reshape(-1, 2)


def _hits(owner: Any, spans: Any, gold_owner: Any, gold: Any, sizes: Any) -> int:
    """How many documents keep any of their extract. Laid end to end, they are searched all at once."""
    offsets = np.cumsum(sizes) - sizes
    spans, gold = spans + offsets[owner, None], gold + offsets[gold_owner, None]
    met = np.searchsorted(gold[:, 1], spans[:, 0], "right") < np.searchsorted(gold[:, 0], spans[:, 1])
    return len(np.unique(owner[met]))


def _positions(shares: NDArray[np.float64]) -> NDArray[np.intp]:
    """How many spans cover each of evenly spaced points of a document."""
    points = (np.arange(POSITIONS) + 0.5) / POSITIONS
    return np.searchsorted(np.sort(shares[:, 0]), points, "right") - np.searchsorted(
        np.sort(shares[:, 1]), points, "right"
    )


def pick_examples(corpus: pd.DataFrame, folds: pd.DataFrame) -> dict[int, dict[str, Any]]:
    """A few tested documents of different classes, from the longer half but short enough to read."""
    tested = corpus.iloc[np.unique(folds["row"][folds["part"] == "test"])]
    readable = tested[tested["text"].str.len() <= LONGEST_EXAMPLE]
    longer = readable[readable["words"] >= readable["words"].median()].sample(frac=1, random_state=0)
    picked = longer.iloc[np.argsort(longer.groupby("label").cumcount().to_numpy(), kind="stable")[:EXAMPLES]]
    return {row: {**document[["id", "label", "text"]], "kept": []} for row, document in picked.iterrows()}
