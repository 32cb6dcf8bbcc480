"""One model's errors as tables and sentences: for the report, `longstory evaluate` and the model card."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from longstory.labels import shown
from longstory.report.typeset import Table

COLUMNS = ["label", "predicted", "documents"]
MOST_IN_A_MATRIX = 12  # classes


def by_class(errors: dict[str, Any]) -> Table:
    caption = "Precision is how often an answer of that class is right, and recall how much of the class is found"
    rows = pd.DataFrame(errors["classes"], columns=["label", "documents", "answered", "right", "precision", "recall"])
    return Table("classes", caption, rows)


def confusion(errors: dict[str, Any]) -> Table:
    """Of many classes, the commonest mix-ups alone."""
    cells, order = pd.DataFrame(errors["confusion"], columns=COLUMNS), [row["label"] for row in errors["classes"]]
    if len(order) > MOST_IN_A_MATRIX or isinstance(errors["commonest"]["label"], list):
        cells[COLUMNS[:2]] = cells[COLUMNS[:2]].map(shown)
        return Table("confusion", "The commonest mix-ups", cells.query("label != predicted").head(MOST_IN_A_MATRIX))
    counts = cells.pivot(index="label", columns="predicted", values="documents").reindex(index=order, columns=order)
    rows = counts.fillna(0).astype(int).add_prefix("class ").reset_index()
    return Table("confusion", "Documents by their label, down, and by the answer, across", rows)


def trust(errors: dict[str, Any]) -> Iterator[str]:
    """What its probabilities are good for."""
    yield (
        f"Its stated confidence is on average {100 * errors['calibration_error']:.1f} points from how often it is "
        "right (the expected calibration error)."
    )
    for each in errors["coverage"]:
        if each["threshold"] is None:
            yield f"No threshold on that confidence is shown to give {each['accuracy']:.0%} accuracy."
        else:
            yield (
                f"Answering only at a confidence of {each['threshold']:g} or more covers {each['share']:.0%} of the "
                f"documents, at {each['accuracy']:.0%} accuracy."
            )


def described(mistake: dict[str, Any]) -> str:
    return (
        f"Document {mistake['id']} is labelled {shown(mistake['label'])}, "
        f"but was called {shown(mistake['predicted'])} with a confidence of {mistake['confidence']:.3f}"
    )
