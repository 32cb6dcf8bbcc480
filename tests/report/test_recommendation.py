"""The advice, from predictions whose accuracy and cost we set."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import names as name_parts
from studies import study

from longstory.export.choice import choose
from longstory.files import write_json
from longstory.parquet import write_table
from longstory.report.cost_figures import pareto_front
from longstory.report.recommendation import choices, reasons, recommended
from longstory.report.results import Results, write_csv
from longstory.steps.bootstrap import bootstrap


def advice(runs, documents=4000):
    """Each run is (classifier, strategy, budget, share wrong, cost). The better make a subset of the errors."""
    settings = study(
        strategies=["head", "tail", "full", "until_sure"],
        classifiers=[
            {"kind": "tfidf"},
            {"name": "bert", "kind": "embed", "model": "m"},
            {"name": "both", "kind": "mix", "model": "m"},
        ],
    )
    folder, rng = Path("results"), np.random.default_rng(0)
    truth, difficulty = np.arange(documents) % 2, rng.random(documents)
    tables, costs = [], []
    for classifier, strategy, budget, wrong, cost in runs:
        names = {"dataset": "data", "classifier": classifier, "strategy": strategy, "budget": budget}
        said = truth ^ (difficulty < wrong)
        columns = {
            "seed": 0,
            "fold": np.arange(documents) % 5,
            "id": np.arange(documents).astype(str),
            "group": np.arange(documents),
        }
        tables.append(
            pd.DataFrame(
                names
                | columns
                | {"label": truth.astype(str), "predicted": said.astype(str), "p_0": 1.0 - said, "p_1": 1.0 * said}
            )
        )
        costs.append(
            names
            | {"unit": "tokens", "seconds_per_1000": cost, "share_cut": 1, "tokens_read": 9, "share_cut_by_model": 0}
        )
    write_table(pd.concat(tables).astype({"budget": "Int64"}), folder / "predictions.parquet")
    write_json([cost | {"trainings": [{"seed": 0}], "reach": None} for cost in costs], folder / "data" / "runs.json")
    write_csv(pd.DataFrame(costs).astype({"budget": "Int64"}), folder / "costs.csv")
    record = name_parts(settings | {"resamples": 1000}).record() | {"format": 2, "cautions": {}, "failed": []}
    write_json(record, folder / "study.json")
    bootstrap(record=folder / "study.json", scores=folder / "scores.csv", comparisons=folder / "comparisons.csv")
    write_table(pd.DataFrame({"dataset": ["data"] * documents}), folder / "data/documents.parquet")
    results = Results(folder)
    return " ".join([f"Use {recommended(choices(results, 'data'))['name']}.", *reasons(results, "data")])


pytestmark = pytest.mark.usefixtures("here")


def test_a_clear_winner_is_named():
    said = advice([("bert", "head", 128, 0.3, 5), ("bert", "tail", 128, 0.1, 5)])
    assert said.startswith("Use tail at 128 tokens. It is shown to beat every other choice.")


def test_a_cheaper_budget_that_holds_is_preferred_to_the_top_score():
    said = advice([("bert", "head", 32, 0.3, 1), ("bert", "head", 128, 0.101, 5), ("bert", "head", 510, 0.1, 20)])
    assert said.startswith(
        "Use head at 128 tokens. It is the cheapest choice shown to be within 0.02 of the best, at 25%"
    )
    results = Results(Path("results"))
    assert [choose(results, **named)["budget"] for named in ({}, {"strategy": "head"}, {"budget": 510})] == [
        128,
        128,
        510,
    ]


def test_a_tie_is_called_a_tie_with_the_documents_that_would_settle_it():
    said = advice([("bert", "head", 128, 0.115, 5), ("bert", "head", 510, 0.1, 20)], documents=200)
    assert "cannot show that it beats head at 128 tokens" in said
    assert re.search(r"loses at most 0\.\d+ in MCC", said)
    assert all(int(count.replace(",", "")) <= 2000 for count in re.findall(r"([\d,]+) documents would", said))
    assert "documents would" in advice([("bert", "head", 128, 0.125, 5), ("bert", "head", 510, 0.1, 20)], documents=200)


def test_a_linear_model_that_beats_the_transformer_is_said_to():
    assert "A linear model on words beats every transformer" in advice(
        [("bert", "head", 128, 0.3, 5), ("tfidf", "full", None, 0.1, 1)]
    )


def test_reading_until_sure_is_taken_within_the_margin_with_what_it_could_lose():
    def beside_full(strategy, budget, wrong, cost=4):
        return advice([("both", "full", None, 0.1, 20), ("both", strategy, budget, wrong, cost)], documents=400)

    said = beside_full("until_sure", None, 0.106)
    below, most = map(float, re.match(r"Use until_sure\. It scores (\S+) below .*? at most (\S+) in", said).groups())
    assert 0 < below < 0.02 < most
    for rival in [("head", 128, 0.106), ("until_sure", None, 0.13), ("until_sure", None, 0.106, 19)]:
        assert beside_full(*rival).startswith("Use full")


def test_the_pareto_front_leaves_out_what_is_dearer_and_no_better():
    table = pd.DataFrame({"seconds_per_1000": [4, 1, 2, 3, 1], "value": [0.9, 0.5, 0.7, 0.7, 0.4]})
    assert pareto_front(table).index.tolist() == [1, 2, 0]
