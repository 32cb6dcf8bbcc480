"""How one model errs: by class, by its confidence, and where it was surest.

Each function takes a table of `id`, `label`, `predicted` and `p_CLASS`, and gives what JSON can hold.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

BINS = 10
ACCURACIES = (0.95, 0.99)
MISTAKES = 5


def quality(table: pd.DataFrame) -> dict[str, Any]:
    sure, right = confidence(table), (table["label"] == table["predicted"]).to_numpy()
    bins = pd.DataFrame({"confidence": sure, "accuracy": right}).groupby(np.minimum(sure * BINS, BINS - 1).astype(int))
    calibration = bins.mean().assign(documents=bins.size())
    gaps = (calibration["confidence"] - calibration["accuracy"]).abs()
    return {
        "documents": len(table),
        "classes": _by_class(table).to_dict("records"),
        "confusion": table.value_counts(["label", "predicted"]).reset_index(name="documents").to_dict("records"),
        "calibration": calibration.to_dict("records"),
        "calibration_error": float(np.average(gaps, weights=calibration["documents"])),
        "coverage": [_coverage(sure, right, accuracy) for accuracy in ACCURACIES],
    }


def confidence(table: pd.DataFrame) -> NDArray[np.float64]:
    """The probability of each answer."""
    answers, names = pd.factorize(table["predicted"])
    return table["p_" + names].to_numpy(float)[np.arange(len(table)), answers]


def surest_mistakes(table: pd.DataFrame) -> list[dict[str, Any]]:
    wrong = table[["id", "label", "predicted"]].assign(confidence=confidence(table)).query("label != predicted")
    return wrong.nlargest(MISTAKES, "confidence").to_dict("records")


def _by_class(table: pd.DataFrame) -> pd.DataFrame:
    """The commonest first. A class that was never the answer has a precision of 0, as in scikit-learn."""
    right = table["label"][table["label"] == table["predicted"]]
    counted = {"documents": table["label"], "answered": table["predicted"], "right": right}
    rows = pd.DataFrame({name: labels.value_counts() for name, labels in counted.items()}).fillna(0).astype(int)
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
