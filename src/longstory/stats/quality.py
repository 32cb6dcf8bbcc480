"""How one model errs: by class, by its confidence, and where it was surest.

Each function takes a table of `id`, `label`, `predicted` and `p_CLASS`, with labels as a table holds them, and gives
what JSON can hold.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from longstory.labels import are_several, counts, given, indicator

BINS = 10
ACCURACIES = (0.95, 0.99)
MISTAKES, MIX_UPS = 5, 100


def quality(table: pd.DataFrame) -> dict[str, Any]:
    sure, right = confidence(table), (table["label"] == table["predicted"]).to_numpy()
    bins = pd.DataFrame({"confidence": sure, "accuracy": right}).groupby(np.minimum(sure * BINS, BINS - 1).astype(int))
    calibration = bins.mean().assign(documents=bins.size())
    cells = table.value_counts(["label", "predicted"]).reset_index(name="documents")
    gaps = (calibration["confidence"] - calibration["accuracy"]).abs()
    return {
        "documents": len(table),
        "classes": by_class(table).to_dict("records"),
        "commonest": _records(table["label"].value_counts().reset_index(name="documents").head(1))[0],
        "confusion": _records(
            cells.query("label != predicted").head(MIX_UPS) if are_several(cells["label"]) else cells
        ),
        "calibration": calibration.to_dict("records"),
        "calibration_error": float(np.average(gaps, weights=calibration["documents"])),
        "coverage": [_coverage(sure, right, accuracy) for accuracy in ACCURACIES],
    }


def confidence(table: pd.DataFrame) -> NDArray[np.float64]:
    """The probability of each answer. With several labels, that all of them are right, were they independent."""
    if are_several(table["predicted"]):
        found = table.filter(regex="^p_").dropna(axis=1)
        said = indicator(table["predicted"], found.columns.str[2:]).astype(bool).toarray()
        return np.where(said, found, 1 - found).prod(axis=1, dtype=float)
    answers, names = pd.factorize(table["predicted"])
    return table["p_" + names].to_numpy(float)[np.arange(len(table)), answers]


def surest_mistakes(table: pd.DataFrame) -> list[dict[str, Any]]:
    wrong = table[["id", "label", "predicted"]].assign(confidence=confidence(table)).query("label != predicted")
    return _records(wrong.nlargest(MISTAKES, "confidence"))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [{name: given(value) for name, value in row.items()} for row in table.to_dict("records")]


def by_class(table: pd.DataFrame) -> pd.DataFrame:
    """The commonest first. A class that was never the answer has a precision of 0, as in scikit-learn."""
    classes = counts(table["label"]).index.union(counts(table["predicted"]).index)
    truth, said = (indicator(table[name], classes) for name in ("label", "predicted"))
    counted = {"documents": truth, "answered": said, "right": truth * said}
    rows = pd.DataFrame({name: each.sum(axis=0, dtype=int) for name, each in counted.items()}, classes)
    rows = rows.assign(precision=rows["right"] / rows["answered"], recall=rows["right"] / rows["documents"]).fillna(0)
    return rows.sort_values("documents", ascending=False, kind="stable").reset_index(names="label")


def _coverage(sure: NDArray[np.float64], right: NDArray[np.bool_], accuracy: float) -> dict[str, Any]:
    """The lowest threshold at which the answers reach an accuracy, from enough of them that one could be wrong."""
    thresholds, places = np.unique(-np.floor(sure * 1000) / 1000, return_inverse=True)
    answered, correct = np.bincount(places).cumsum(), np.bincount(places, right).cumsum()
    enough = np.flatnonzero((correct >= accuracy * answered) & (answered >= round(1 / (1 - accuracy))))
    if not len(enough):
        return {"accuracy": accuracy, "share": 0.0, "threshold": None}
    return {"accuracy": accuracy, "share": answered[enough[-1]] / len(sure), "threshold": abs(thresholds[enough[-1]])}
