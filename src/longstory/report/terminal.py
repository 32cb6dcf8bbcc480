"""The ranking as the terminal shows it."""

from textwrap import fill

from tabulate import tabulate

from longstory.report.recommendation import failures, recommend
from longstory.report.results import Results
from longstory.report.typeset import Table


def summary(results: Results) -> str:
    blocks, documents = [], results.data("documents")["dataset"].value_counts()
    for dataset in results.datasets:
        for title, rows in results.families(dataset):
            read = ["tokens"] * results.has_model(rows["classifier"].iloc[0])
            rows = rows.assign(
                strategy=rows["shown"].where(rows["budgeted"] | rows["budget"].isna(), rows["shown"] + "*")
            )
            rows = rows[["strategy", *read, "value", "low", "high", "difference", results.p, "verdict"]]
            _, cells = Table("", "", rows.rename(columns={"value": results.metric})).readable()
            cells = cells.rename(columns={"difference": f"vs {results.baseline}"})
            table = tabulate(cells.to_numpy(), list(cells), disable_numparse=True)
            blocks.append(f"{dataset} ({documents[dataset]:,} documents), {title}\n\n{table}")
    notes = ["Intervals are 95%."]
    if (~results.ranking["budgeted"] & results.ranking["budget"].notna()).any():
        notes.append("* ignores the budget.")
    encodings = results.study["encodings"]
    if saved := encodings["wanted"] - encodings["distinct"]:
        notes.append(f"Shared texts saved {saved:,} of {encodings['wanted']:,} encodings.")
    advice = [
        _paragraph(recommend(results, dataset), f"On {dataset}: " if len(results.datasets) > 1 else "")
        for dataset in results.datasets
    ]
    failed = [_paragraph(["These failed, and are not ranked:", *failures(results)], "")] * bool(results.study["failed"])
    return "\n\n".join([*blocks, " ".join(notes), *failed, *advice]) + "\n"


def _paragraph(sentences: list[str], lead: str) -> str:
    points = [fill(sentence, 100, initial_indent="- ", subsequent_indent="  ") for sentence in sentences[1:]]
    return "\n".join([fill(lead + sentences[0], 100), *points])
