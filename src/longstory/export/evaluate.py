"""An exported model's scores and errors on labelled documents."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from numpy.typing import NDArray

from longstory.batching import batches
from longstory.characters import terms
from longstory.corpus.duplicates import groups_of
from longstory.corpus.labels import spelt_as
from longstory.explanation import quoted
from longstory.export.model import TRAINED_ON, Model
from longstory.labels import names, written
from longstory.progress import Progress
from longstory.stats.metrics import METRICS
from longstory.stats.quality import quality, surest_mistakes
from longstory.stats.runs import KEY
from longstory.stats.scores import scores


def evaluate(model: Model, corpus: pd.DataFrame, *, show_text: bool = True) -> dict[str, Any]:
    """Of the documents that have a text and a label. `trained_on` is None where an export keeps no record."""
    documents = corpus[(corpus["text"] != "") & (corpus["label"] != "")].reset_index(drop=True)
    labels, texts = spelt_as(documents["label"], model.classes_, model.decision_.several), documents["text"].tolist()
    known = labels.map({label: {*model.classes_}.issuperset(names(label)) for label in labels.unique()})
    progress, parts = Progress("Documents", len(texts)), []
    for batch in batches(texts, 500_000):
        parts.append(model.read(texts[batch], counting=True))
        progress.advance(len(texts[batch]))
    probabilities, tokens = map(np.concatenate, zip(*parts, strict=True))
    table = documents[["id"]].assign(
        label=labels, predicted=[*map(written, model.answers(probabilities))], group=groups_of(documents)
    )
    table = table.join(pd.DataFrame(probabilities, columns=model.classes_).add_prefix("p_"))

    rows = scores(table.assign(**dict.fromkeys([*KEY, "seed", "fold"], 0)), one_model=True).set_index("metric")
    rows = rows.astype(object).where(rows.notna(), None)
    mistakes, by_id = surest_mistakes(table), dict(zip(table["id"], texts, strict=True))
    for mistake in mistakes:
        text = by_id[mistake["id"]]
        mistake["quoted"] = quoted(text, model.explain(text)[:3]) if show_text else []
    seen = was_trained_on(model.folder, texts)
    new = table[:0] if seen is None else table[~seen]
    return {
        "documents": len(table),
        **dict.fromkeys(METRICS) | rows["value"].to_dict(),
        "tokens_read": float(tokens.mean()),
        "intervals": {row.Index: [row.low, row.high] for row in rows.itertuples()},
        "trained_on": None if seen is None else int(seen.sum()),
        "accuracy_on_new": float((new["label"] == new["predicted"]).mean()) if len(new) else None,
        "left_out": len(corpus) - len(table),
        "unknown_labels": int((~known).sum()),
        **quality(table),
        "mistakes": mistakes,
    }


def record_training(texts: Iterable[str], folder: Path) -> None:
    (folder / TRAINED_ON).write_bytes(safetensors.numpy.save({"digests": np.unique(_digests(texts))}))


def was_trained_on(folder: Path, texts: Iterable[str]) -> NDArray[np.bool_] | None:
    if not (folder / TRAINED_ON).exists():
        return None
    return np.isin(_digests(texts), safetensors.numpy.load_file(folder / TRAINED_ON)["digests"])


def _digests(texts: Iterable[str]) -> NDArray[np.uint64]:
    """Blind to case, spacing and punctuation. No text can be had back from its eight bytes."""
    words = (" ".join(terms(text)[0]) or text for text in texts)
    return np.frombuffer(b"".join(hashlib.sha256(each.encode(errors="replace")).digest()[:8] for each in words), "<u8")
