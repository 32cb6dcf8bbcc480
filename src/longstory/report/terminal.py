"""A study's ranking, and a model's scores, as the terminal shows them."""

from collections.abc import Iterable, Iterator
from textwrap import fill
from typing import Any

from tabulate import tabulate

from longstory.report.mistakes import by_class, confusion, described, trust
from longstory.report.opening import Opening
from longstory.report.plain import classifier_in_words, metric_in_words, strategy_in_words
from longstory.report.recommendation import failures, reasons
from longstory.report.results import METRIC_NAMES, Results
from longstory.report.typeset import Table

MOST_CLASSES = 30


def summary(results: Results) -> str:
    openings = [Opening(results, dataset) for dataset in results.datasets]
    on = {each.dataset: f"On {each.dataset}: " * (len(openings) > 1) for each in openings}
    blocks = [_points("These failed, and are not ranked:", failures(results))] * bool(results.study["failed"])
    for each in openings:
        points = [*each.facts(), *each.cautions, f"To get it: {each.command}"]
        blocks.append(_points(on[each.dataset] + each.advice, points))
    strategies = [f"{name}: {strategy_in_words(results, name)}" for name in results.ranking["strategy"].unique()]
    notes = ["Intervals are 95%."]
    if (~results.ranking["budgeted"] & results.ranking["budget"].notna()).any():
        notes.append("* ignores the budget.")
    encodings = results.study["encodings"]
    if saved := encodings["wanted"] - encodings["distinct"]:
        notes.append(f"Shared texts saved {saved:,} of {encodings['wanted']:,} encodings.")
    blocks += [_points(f"{metric_in_words(results)} A strategy is what a classifier reads:", strategies)]
    blocks += [*_rankings(results), " ".join(notes)]
    for each in openings:
        why = [*reasons(results, each.dataset), f"To get it: {each.command}"]
        blocks.append(_points(f"{on[each.dataset]}Why {each.pick['name']}?", why))
    return "\n\n".join(blocks) + "\n"


def _rankings(results: Results) -> Iterator[str]:
    documents = results.data("documents")["dataset"].value_counts()
    for dataset in results.datasets:
        for title, rows in results.families(dataset):
            classifier, free = rows["classifier"].iloc[0], ~rows["budgeted"] & rows["budget"].notna()
            rows = rows.assign(strategy=rows["shown"].mask(free, rows["shown"] + "*"))
            read = ["tokens"] * results.has_model(classifier)
            rows = rows[["strategy", *read, "value", "low", "high", "difference", results.p, "verdict"]]
            _, cells = Table("", "", rows.rename(columns={"value": results.metric})).readable()
            cells = cells.rename(columns={"difference": f"vs {results.baseline}"})
            heading = f"{dataset} ({documents[dataset]:,} documents), {title}"
            yield f"{fill(f'{heading}: {classifier_in_words(results, classifier)}', 100)}\n\n{_laid_out(cells)}"


def evaluation(found: dict[str, Any]) -> str:
    """What `longstory evaluate` prints."""
    documents, seen, notes = found["documents"], found["trained_on"], []
    if seen is None:
        notes.append("This export keeps no record of its training documents, so check that these are not among them.")
    elif seen:
        rest = f" On the others its accuracy is {found['accuracy_on_new']:.3f}." if seen < documents else ""
        notes.append(f"The model was trained on {seen:,} of these documents, so the scores flatter it.{rest}")
    if found["unknown_labels"]:
        notes.append(f"{found['unknown_labels']:,} have a label that the model does not know, and count as wrong.")
    if found["left_out"]:
        notes.append(f"{found['left_out']:,} more rows lack a text or a label, and are left out.")
    scores = [
        [METRIC_NAMES[metric], f"{found[metric]:.3f}", "" if low is None else f"{low:.3f} to {high:.3f}"]
        for metric, (low, high) in found["intervals"].items()
        if found[metric] is not None
    ]
    blocks = [
        _points(f"{documents:,} documents; a language model read {found['tokens_read']:,.0f} tokens of each.", notes),
        tabulate(scores, ["", "score", "95% interval"], disable_numparse=True),
    ]
    for caption, cells in (table.readable() for table in (by_class(found), confusion(found)) if len(table.rows)):
        more = f"\nand {len(cells) - MOST_CLASSES:,} more, which --json gives" * (len(cells) > MOST_CLASSES)
        blocks.append(f"{fill(caption, 100)}\n\n{_laid_out(cells[:MOST_CLASSES])}{more}")
    blocks.append(_points("How far to trust an answer:", trust(found)))
    quotes = [
        f"{described(each)}. " + " … ".join(" ".join(text.split()) for text, marked in each["quoted"] if marked)
        for each in found["mistakes"]
    ]
    blocks += [_points("Its surest mistakes, which are often wrong labels, with what decided each:", quotes)] * bool(
        quotes
    )
    return "\n\n".join(blocks)


def _laid_out(cells: Any) -> str:
    return tabulate(cells.to_numpy(), list(cells), disable_numparse=True)


def _points(lead: str, points: Iterable[str]) -> str:
    filled = [fill(point, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False) for point in points]
    return "\n".join([fill(lead, 100, break_on_hyphens=False), *filled])
