"""The tables of a study. The first four are Tables I to IV of Mutasodirin and Prasojo 2021."""

from collections.abc import Iterator

import pandas as pd

from longstory.report.breakdown import breakdowns
from longstory.report.results import KEY, METRIC_NAMES, Results
from longstory.report.typeset import Table
from longstory.report.word_lists import distinct_lists, most_important, stability

FAMILY = ["dataset", "classifier", "budget"]
TEST = ["difference", "difference_low", "difference_high", "p_holm", "p_adjusted", "verdict"]


def tables(results: Results) -> Iterator[Table]:
    for make in (folds, lengths, ranking, hits, metrics, costs, breakdowns, against_best, sweeps, word_lists, chosen):
        yield from (table for table in make(results) if len(table.rows))


def folds(results: Results) -> Iterator[Table]:
    for dataset, own in results.data("folds").groupby("dataset", sort=False):
        own = own.astype({"part": pd.CategoricalDtype(["train", "dev", "test", "unused"])})
        counts = own.pivot_table("documents", ["fold", "part"], "label", "sum", fill_value=0, observed=True)
        counts = counts[counts.sum().sort_values(ascending=False, kind="stable").index].add_prefix("class ")
        total = counts.sum(axis=1)
        rows = counts.assign(total=total, share=total / total.groupby("fold").transform("sum")).reset_index()
        what = "Labels" if results.several else "Documents"
        yield Table(f"folds-{dataset}", f"{what} of each class in each fold of {dataset}", rows)


def lengths(results: Results) -> Iterator[Table]:
    """Classifiers that count alike would repeat each other, so their rows are given once."""
    counts = results.data("lengths").eval("total = length * documents")
    rows = counts.groupby(KEY, dropna=False, sort=False).agg(
        shortest=("length", "min"), mean=("total", "sum"), longest=("length", "max"), documents=("documents", "sum")
    )
    rows["mean"] /= rows.pop("documents")
    rows = rows.reset_index().merge(results.csv("costs")[[*KEY, "unit", "share_cut", "share_cut_by_model"]])
    rows = rows.drop_duplicates([name for name in rows if name != "classifier"])
    yield Table("lengths", "Each strategy's shortest, mean and longest text", rows)


def ranking(results: Results) -> Iterator[Table]:
    rows = results.ranking.filter([*FAMILY, "rank", "strategy", "value", "low", "high", "fold_mean", *TEST])
    caption = (
        f"Strategies by {METRIC_NAMES[results.metric]}, with 95% intervals and paired tests against {results.baseline}"
    )
    if results.metric != "accuracy":
        rows = rows.copy()
        rows.insert(rows.columns.get_loc("difference"), "accuracy", _all_metrics(results)["accuracy"])
    for number, paper in enumerate(results.settings["published"], 1):
        mark = "published" if len(results.settings["published"]) == 1 else f"published {number}"
        beside = (rows["dataset"] == paper["dataset"]) | (paper["dataset"] is None)
        for metric, values in pd.DataFrame(paper["scores"]).iterrows():
            rows = rows.assign(**{f"{mark} {metric}": rows["strategy"].map(values).where(beside)})
        caption += f'. Columns marked "{mark}" were not measured here: they are from {paper["source"]}'
    yield Table("ranking", caption, rows.rename(columns={"value": results.metric}))


def hits(results: Results) -> Iterator[Table]:
    rows = results.data("coverage").dropna(subset="hits").drop(columns="positions")
    rows = rows.drop_duplicates([name for name in rows if name != "classifier"])
    rows = rows.assign(misses=rows["documents"] - rows["hits"], rate=rows["hits"] / rows["documents"])
    rows = rows.sort_values(["dataset", "hits"], ascending=[True, False])[[*KEY, "hits", "misses", "documents", "rate"]]
    yield Table("hits", "Documents in which a strategy keeps any of the gold extract", rows)


def metrics(results: Results) -> Iterator[Table]:
    tests = results.ranking.filter(["p", "p_holm", "p_adjusted", "verdict", "p_unpaired", "stars"])
    rows = results.ranking[[*FAMILY, "strategy"]].join(_all_metrics(results)).join(tests)
    caption = (
        f"Every metric, pooled over folds. The tests are of {METRIC_NAMES[results.metric]} against "
        f"{results.baseline}: ours, which is paired, and that of Fiok et al. 2021 with its stars"
    )
    yield Table("metrics", caption, rows)


def _all_metrics(results: Results) -> pd.DataFrame:
    """A row for each of the ranking's."""
    wide = results.csv("scores").set_index([*KEY, "metric"])["value"].unstack().reset_index()
    rows = results.ranking[KEY].assign(budget=results.ranking["budget"].where(results.ranking["budgeted"]))
    return rows.merge(wide, on=KEY, how="left").filter(METRIC_NAMES)


def costs(results: Results) -> Iterator[Table]:
    rows = results.csv("costs").drop(columns=["unit", "share_over_summarizer"])
    caption = (
        "What each choice costs, as if nothing were cached: seconds to shorten, train and predict in one fold, "
        "and to shorten and classify 1,000 new documents"
    )
    yield Table("costs", caption, rows)


def against_best(results: Results) -> Iterator[Table]:
    rows = results.data("against_best").sort_values(["dataset", "difference"], ascending=[True, False])
    caption = "Every choice against the top-scoring one, across classifiers and budgets"
    yield Table(
        "against_best",
        caption,
        rows.filter([*KEY, *TEST[:1], "low", "high", *TEST[3:], "might_gain", "documents_needed"]),
    )


def sweeps(results: Results) -> Iterator[Table]:
    for name, parameter, rows in results.sweeps():
        rows = rows.sort_values(FAMILY, kind="stable").filter([*FAMILY, "setting", "value", "low", "high", *TEST])
        caption = f"{METRIC_NAMES[results.metric]} by {parameter}, and the difference from {results.baseline}"
        yield Table(f"sweep-{name}", caption, rows.rename(columns={"setting": parameter, "value": results.metric}))


def word_lists(results: Results) -> Iterator[Table]:
    if len(lists := results.data("word_lists")):
        lists = distinct_lists(lists)
        yield Table(
            "top_words", "The most important words, by their mean share of a list's importance", most_important(lists)
        )
        yield Table(
            "word_stability",
            "The share of their top words that two folds' lists have in common",
            stability(lists),
        )


def chosen(results: Results) -> Iterator[Table]:
    rows = [
        {name: run[name] for name in KEY} | {"fold": int(fold), "chosen": _settings(settings)}
        for run in results.runs
        if any(run["strategy_chose"].values()) or results.study["strategies"][run["strategy"]]["parameters"].get("tune")
        for fold, settings in run["strategy_chose"].items()
    ]
    yield Table("chosen", "Parameters that a strategy chose inside each training fold", pd.DataFrame(rows))


def _settings(settings: dict[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "the given ones"
