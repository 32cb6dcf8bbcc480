"""What a strategy kept, in figures that need no corpus: lengths, positions and the gold extract."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from longstory.labels import given
from longstory.parquet import read_batches

POSITIONS = 50
EXAMPLES = 3
LONGEST_EXAMPLE = 20_000  # characters


def tested_versions(shortened: Path, folds: pd.DataFrame) -> pa.Table:
    """A row for each document: as the fold that tests it shortened it, or else the first fold."""
    versions, documents = pq.read_metadata(shortened).num_rows, folds["row"].max() + 1
    if versions == documents:
        return pq.read_table(shortened)
    tested, rows = folds[folds["part"] == "test"], np.arange(documents)
    rows[tested["row"]] += documents * np.searchsorted(np.sort(folds["fold"].unique()), tested["fold"])
    wanted, batches = np.isin(np.arange(versions), rows), []
    for batch in read_batches(shortened):  # all folds' versions are never held at once
        batches.append(batch.filter(wanted[: len(batch)]))
        wanted = wanted[len(batch) :]
    return pa.Table.from_batches(batches).take(rows.argsort().argsort())


def describe_kept(corpus: pd.DataFrame, kept: pa.Table) -> dict[str, pd.DataFrame]:
    """`lengths` is a histogram. `coverage` has a row if all that was kept is spans of the source."""
    length, documents = np.unique(kept["length"], return_counts=True)
    coverage = pd.DataFrame({"hits": pd.array([], "Int64"), "documents": pd.array([], "Int64"), "positions": []})
    if not kept["spans"].null_count:
        sizes = corpus["characters"].to_numpy(int)
        owner, spans = _flatten(kept["spans"])
        hits = _hits(owner, spans, *_flatten(pa.array(corpus["extract"])), sizes) if "extract" in corpus else None
        positions = _positions(spans / sizes[owner, None]) / len(kept)
        coverage = pd.DataFrame({"hits": pd.array([hits], "Int64"), "documents": [len(kept)], "positions": [positions]})
    return {"lengths": pd.DataFrame({"length": length, "documents": documents}), "coverage": coverage}


def _flatten(spans: pa.Array) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """All documents' spans in one array, with the document that owns each."""
    owner = np.repeat(np.arange(len(spans)), np.asarray(pc.list_value_length(spans)) // 2)
    return owner, np.asarray(pc.list_flatten(spans), np.int64).reshape(-1, 2)


def _hits(owner: Any, spans: Any, gold_owner: Any, gold: Any, sizes: Any) -> int:
    """How many documents keep any of their extract. Laid end to end, they are searched all at once."""
    offsets = np.cumsum(sizes) - sizes
    spans, gold = spans + offsets[owner, None], gold + offsets[gold_owner, None]
    met = np.searchsorted(gold[:, 1], spans[:, 0], "right") < np.searchsorted(gold[:, 0], spans[:, 1])
    return len(np.unique(owner[met]))


def _positions(shares: NDArray[np.float64]) -> NDArray[np.intp]:
    """How many spans cover each of evenly spaced points of a document."""
    points = (np.arange(POSITIONS) + 0.5) / POSITIONS
    begun, ended = (np.searchsorted(np.sort(edges), points, "right") for edges in shares.T)
    return begun - ended


def pick_examples(corpus: pd.DataFrame, folds: pd.DataFrame) -> dict[int, dict[str, Any]]:
    """A few tested documents of different classes, from the longer half but short enough to read."""
    tested = corpus[["label", "words", "characters"]].iloc[np.unique(folds["row"][folds["part"] == "test"])]
    readable = tested[tested["characters"] <= LONGEST_EXAMPLE]
    longer = readable[readable["words"] >= readable["words"].median()].sample(frac=1, random_state=0)
    picked = longer.index[np.argsort(longer.groupby("label").cumcount().to_numpy(), kind="stable")[:EXAMPLES]]
    return {
        row: {name: given(corpus.at[row, name]) for name in ("id", "label", "text")} | {"kept": []} for row in picked
    }


def example_version(kept: pa.Table, row: int) -> dict[str, Any]:
    spans, text = (kept[name][row].as_py() for name in ("spans", "text"))
    return {"text": text} if spans is None else {"spans": np.reshape(spans, (-1, 2)).tolist()}
