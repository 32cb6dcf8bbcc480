"""Which of a study's runs to export."""

from typing import Any

from longstory.errors import LongstoryError, suggest
from longstory.report.recommendation import choices, recommended
from longstory.report.results import KEY, Results


def choose(results: Results, **named: str | int | None) -> dict[str, Any]:
    """The record of the recommended run; or, if that does not match the names given, of the best that does."""
    scores = results.csv("scores").query("metric == @results.metric")
    for column, name in named.items():
        if name is None:
            continue
        if name not in set(scores[column].dropna()):
            known = scores[column].dropna().astype(str)
            raise LongstoryError(f"No run of this study has that --{column}, {name}. {suggest(str(name), known)}")
        scores = scores[(scores[column] == name).fillna(False)]
    if scores["dataset"].nunique() > 1:
        raise LongstoryError(f"Name a dataset with --dataset: {', '.join(scores['dataset'].unique())}.")
    portable = scores[[results.study["strategies"][name]["portable"] for name in scores["strategy"]]]
    if portable.empty:
        raise LongstoryError(
            f"{scores['strategy'].iloc[0]} needs a ready summary of each document, which new ones lack.\n"
            "Name another with --strategy."
        )
    table = choices(results, scores["dataset"].iloc[0])
    matching = table.loc[[recommended(table).name, *table.index], KEY].merge(portable[KEY])
    return results.run(matching.iloc[0])
