"""What a corpus holds, before any study of it."""

from typing import Any

import numpy as np
import pandas as pd

from longstory.corpus.duplicates import copies, near_copies
from longstory.corpus.filter import screen
from longstory.labels import are_several, counts

QUANTILES = {"min": 0, "p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95, "max": 1}
MODEL_LIMITS = (128, 256, 512, 4096, 8192)


def profile(corpus: pd.DataFrame) -> dict[str, Any]:
    """Counts and lengths, ready for JSON.

    `documents` have a text and a label. Of those, the filter would drop `duplicates` and `conflicts`, and
    `near_duplicates` of the rest have a near copy. `share_over` maps a length in words to a share.
    """
    reasons = screen(corpus, copies(corpus["text"]))["reason"]
    documents = corpus[~reasons.str.startswith("empty")]
    words = documents["words"].to_numpy() if len(documents) else np.zeros(1)
    clusters = np.bincount(near_copies(corpus["text"][reasons == ""]))
    return {
        "rows": len(corpus),
        "documents": len(documents),
        "classes": {label: int(count) for label, count in counts(documents["label"]).items()},
        "several_labels": are_several(documents["label"]),
        "split": documents["split"].value_counts().to_dict() if "split" in documents else None,
        "empty_texts": int((reasons == "empty text").sum()),
        "empty_labels": int((reasons == "empty label").sum()),
        "duplicates": int((reasons == "duplicate").sum()),
        "conflicts": int((reasons == "conflicting labels").sum()),
        "near_duplicates": int(clusters[clusters > 1].sum()),
        "words": {name: round(np.quantile(words, share)) for name, share in QUANTILES.items()}
        | {"mean": round(float(words.mean()), 1)},
        "share_over": {str(limit): round(float((words > limit).mean()), 4) for limit in MODEL_LIMITS},
    }
