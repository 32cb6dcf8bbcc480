"""The README.md of an export."""

from importlib.metadata import version
from typing import Any

import pandas as pd
from tabulate import tabulate

from longstory.neural.recipe import SEALED
from longstory.report.mistakes import trust
from longstory.report.opening import Opening
from longstory.report.plain import choice_in_words
from longstory.report.recommendation import cautions, choices
from longstory.report.results import KEY, METRIC_NAMES, Results
from longstory.report.typeset import markdown
from longstory.stats.quality import quality

LIBRARIES = ("longstory", "numpy", "scikit-learn", "transformers", "torch")
CARD = """# {name}

A classifier of long documents, made by Longstory: {what}.

## Use it

```python
import longstory

model = longstory.load({folder!r})  # this folder
text = "The whole document, however long."
print(model.predict([text]), model.predict_proba([text]), model.explain(text))
```

On the command line, `longstory predict FOLDER DATA` reads the column {column}, and `longstory evaluate FOLDER DATA`
scores the model on labelled documents. It needs no network.

## Classes

It was trained on {documents:,} documents of {dataset}.

{classes}

## Scores

These are from the study, each document scored by a model that had not trained on it. Intervals are 95%.

{scores}

{notes}

## Limits

{limits}

## Versions

{versions}
"""


def model_card(
    results: Results, run: dict[str, Any], manifest: dict[str, Any], table: pd.DataFrame, with_test: bool, folder: str
) -> str:
    dataset, key = run["dataset"], pd.DataFrame([run])[KEY].astype({"budget": "Int64"})
    every, opening = choices(results, dataset), Opening(results, dataset)
    scores = results.csv("scores").merge(key).dropna(subset="value")
    notes = list(trust(quality(results.predictions(run, seed=run["trainings"][0]["seed"]))))
    if opening.tested and opening.tested["run"] == {name: run[name] for name in KEY} and not with_test:
        notes.insert(0, next(opening.facts()))
    words = table["words"].quantile([0.05, 0.95])
    limits = [
        f"Most training documents had {words[0.05]:,.0f} to {words[0.95]:,.0f} words. It is untested on documents of "
        "another kind, length or language.",
        "It answers with one of its classes for any text but a blank one.",
        *[f"It was the choice among {len(every)}, so its scores may be a little high."] * (len(every) > 1),
        *["It was trained on the test set too, which can no longer judge it."] * with_test,
        *cautions(results, dataset),
        "Its files hold words or features of its training documents, and a short digest of each.",
    ]
    if f"model/{SEALED}" in manifest["sizes"]:
        limits.append("model/ is only a part of it, and would answer wrongly alone, so transformers cannot open that.")
    used = [card for role in ("model", "writer") if (card := results.study["cards"].get(run[role]))]
    versions = [f"{library} {version(library)}" for library in LIBRARIES] + [f"export format {manifest['format']}"]
    versions += [f"{card['name']} at {card['revision']}" for card in used if card["revision"]]
    counts = [[markdown(" ".join(label.split())), count] for label, count in table["label"].value_counts().items()]
    rows = [
        [METRIC_NAMES[row.metric], f"{row.value:.3f} ({row.low:.3f} to {row.high:.3f})"] for row in scores.itertuples()
    ]
    return CARD.format(
        name=markdown(results.settings["name"]),
        what=markdown(choice_in_words(results, every.merge(key).iloc[0])),
        folder=folder,
        column=markdown(repr(manifest["text_column"])),
        documents=len(table),
        dataset=markdown(dataset),
        classes=tabulate(counts, ["Class", "Documents"], "pipe", disable_numparse=True),
        scores=tabulate(rows, ["Metric", "Score"], "pipe"),
        **{
            name: "\n".join(f"- {markdown(line)}" for line in lines)
            for name, lines in {"notes": notes, "limits": limits, "versions": versions}.items()
        },
    )
