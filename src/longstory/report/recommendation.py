"""What a study's figures come to, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from longstory.report.results import KEY, METRIC_NAMES, Results

CHEAPER = 0.7  # timings are noisy, so only a cost below this share of another counts as lower
WITHIN_REACH = 10  # times the documents at hand; to ask for more is no advice
MOSTLY_CUT = 0.1


def choices(results: Results, dataset: str) -> pd.DataFrame:
    """A dataset's runs that would work on new documents, best first, with costs and tests against the best."""
    scores = results.csv("scores").query("metric == @results.metric and dataset == @dataset")
    tests = results.data("against_best").filter(
        [*KEY, "difference", "verdict", "holds", "might_gain", "might_lose", "documents_needed"]
    )
    table = scores.merge(tests, on=KEY).merge(results.csv("costs"), on=KEY)
    kinds = {
        c["name"]: "combined" if c.get("with_tfidf") or c.get("words") else c["kind"]
        for c in results.settings["classifiers"]
    }
    table["kind"] = table["classifier"].map(kinds)
    table["shown"] = [results.shown(row.classifier, row.strategy, dataset) for row in table.itertuples()]
    table["name"] = [_name(row, table["classifier"].nunique() > 1) for row in table.itertuples()]
    # A mix that never needed its model is a model of words, and gives way to the plain one if that was run.
    table["useful"] = (table["tokens_read"] > 0) | ~((table["kind"] == "tfidf") & table["budget"].isna()).any()
    # Its own loss is bounded in training, by a steadier estimate than these documents give.
    sure = [name for name, each in results.study["strategies"].items() if each["kind"] == "until_sure"]
    within = -table["difference"] <= results.settings["margin"]
    table["near"] = table["strategy"].isin(sure) & table["budget"].isna() & within
    return table.sort_values(["value", "useful", "holds"], ascending=False, kind="stable", ignore_index=True)


def _name(row: Any, with_classifier: bool) -> str:
    budget = "" if pd.isna(row.budget) else f" at {row.budget} {row.unit}"
    return f"{row.shown}{budget}" + (f" with {row.classifier}" if with_classifier else "")


def recommended(table: pd.DataFrame) -> pd.Series:
    """The cheapest choice that is shown to hold the top score, or reads until sure and is near it; or the top."""
    cost = table["seconds_per_1000"]
    holding = cost[(table["holds"] | table["near"]) & table["useful"] & (cost < CHEAPER * cost.iloc[0])]
    return table.loc[holding.index[holding * CHEAPER <= holding.min()][0] if len(holding) else 0]


def failures(results: Results) -> list[str]:
    return [
        f"{run['strategy']}{f' at {run["budget"]}' if run['budget'] else ''} with {run['classifier']}"
        f" on {run['dataset']}. {run['cause']}"
        for run in results.study["failed"]
    ]


def reasons(results: Results, dataset: str) -> list[str]:
    """Why the recommended choice is, and how far the data backs it."""
    table = choices(results, dataset)
    best, pick, margin = table.iloc[0], recommended(table), results.settings["margin"]
    cheaper = table[table["seconds_per_1000"] < CHEAPER * best["seconds_per_1000"]]
    ties = table[1:].query("verdict != 'worse' and useful")
    if not pick["holds"]:
        advice = (
            f"It scores {abs(pick['difference']):.3f} below the best, at {_share(pick, best)} of its cost. "
            f"With 95% confidence, taking it loses at most {pick['might_lose']:.3f} in {METRIC_NAMES[results.metric]}."
        )
    elif pick.name != best.name:
        advice = (
            f"It is the cheapest choice shown to be within {margin:g} of the best, at {_share(pick, best)} of its cost."
        )
    elif len(table) == 1:
        advice = "It is the only choice here, so nothing was compared."
    elif len(ties):
        advice = f"It has the top score, though the data cannot show that it beats {_listed(ties['name'])}."
        if "might_gain" in table and pd.notna(lost := table["might_gain"].max()):
            metric = METRIC_NAMES[results.metric]
            advice += f" With 95% confidence, taking it loses at most {lost:.3f} in {metric} against any other."
    else:
        advice = "It is shown to beat every other choice."
    sentences = [advice, _top_score(results, dataset, best)]
    if pick.name == best.name and len(undecided := cheaper[cheaper["verdict"] == "inconclusive"]):
        rival = undecided.iloc[0]
        needed = rival["documents_needed"]
        if pd.notna(needed) and needed > WITHIN_REACH * len(results.data("documents", dataset)):
            needed = None
        sentences.append(
            f"{rival['name']} costs {_share(rival, best)} as much, and the data cannot tell whether it is within "
            f"{margin:g}" + ("." if pd.isna(needed) else f"; roughly {int(float(f'{needed:.2g}')):,} documents would.")
        )
    return [*sentences, *_against_words(table), *_against_baseline(results, dataset)]


def cautions(results: Results, dataset: str) -> list[str]:
    """What weakens the result."""
    return [*results.study["cautions"].get(dataset, []), *_cautions(results, choices(results, dataset))]


def _top_score(results: Results, dataset: str, best: pd.Series) -> str:
    corrected = results.data("winners").set_index("dataset").at[dataset, "corrected"]
    score = f"{METRIC_NAMES[results.metric]} {best['value']:.3f} ({best['low']:.3f} to {best['high']:.3f})"
    luck = f"; since the winner was picked on these documents, expect about {corrected:.3f} on new ones"
    return f"The top score is {score}, by {best['name']}{luck if best['value'] - corrected >= 0.001 else ''}."


def _against_words(table: pd.DataFrame) -> Iterator[str]:
    words, transformers = table[table["kind"] == "tfidf"], table[table["kind"].isin(["embed", "finetune", "mix"])]
    if len(words) and words.index[0] > 0 and (gain := -words["difference"].iloc[0]) > 0:
        shown = "" if words["verdict"].iloc[0] == "worse" else ", though that is not shown to be more than chance"
        yield f"The top score is {gain:.3f} above that of a linear model on words{shown}."
    elif len(words) and len(transformers) and words["value"].iloc[0] > transformers["value"].iloc[0]:
        rival = transformers.iloc[0]
        shown = rival["verdict"] == "worse" and words.index[0] == 0  # the tests are against the best
        yield (
            f"A linear model on words {'beats' if shown else 'scores above'} every transformer on its own: the best, "
            f"{rival['name']}, is {words['value'].iloc[0] - rival['value']:.3f} behind"
            + ("." if shown else ", though that is not shown to be more than chance.")
        )


def _against_baseline(results: Results, dataset: str) -> Iterator[str]:
    """Whatever wins overall, which way of shortening does each classifier do best with?"""
    outcomes = {"better": "is shown to beat", "equivalent": "is equivalent to", "inconclusive": "is not shown to beat"}
    for title, rows in results.families(dataset):
        if len(rows := rows[rows["budgeted"]]) > 1:
            top = rows.iloc[0]
            if top["verdict"] == "baseline":
                yield f"For {title}, no way of shortening scores above {results.baseline}."
            elif top["verdict"] in outcomes:
                yield (
                    f"For {title}, the best way of shortening is {top['strategy']}, which "
                    f"{outcomes[top['verdict']]} {results.baseline} ({top['difference']:+.3f})."
                )


def _cautions(results: Results, table: pd.DataFrame) -> Iterator[str]:
    mcc = results.csv("scores").query("metric == 'mcc'").merge(table[KEY])
    if mcc["low"].max() <= 0:
        yield "No choice is shown to beat guessing: check the labels, or bring more documents."
    budgeted = table[table["budget"].notna()]
    if len(cut := budgeted[budgeted["share_cut_by_model"] > MOSTLY_CUT]):
        mend = "set `unit: tokens`" if "words" in set(cut["unit"]) else "lower `budgets`"
        yield (
            f"The model's own limit cut {cut['share_cut_by_model'].max():.0%} of the shortened texts further, "
            f"so the budgets were not equal: {mend}."
        )
    elif len(budgeted) and budgeted["share_cut"].max() < MOSTLY_CUT:
        unspaced = " A script without spaces needs `unit: tokens` and a classifier with a model."
        mend = "lower `budgets`." + unspaced * bool((budgeted["unit"] == "words").all())
        yield f"Only {budgeted['share_cut'].max():.0%} of the documents were shortened: {mend}"


def _share(cheaper: pd.Series, dearer: pd.Series) -> str:
    return f"{max(cheaper['seconds_per_1000'] / dearer['seconds_per_1000'], 0.01):.0%}"


def _listed(names: pd.Series) -> str:
    return " or ".join(names) if len(names) <= 2 else f"{names.iloc[0]} or {len(names) - 1} other choices"
