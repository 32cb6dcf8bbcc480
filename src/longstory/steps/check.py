"""Before any heavy work: refuse a run that cannot give a true result, and note what weakens one."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from longstory.classify.usage import recipe_for
from longstory.errors import LongstoryError
from longstory.files import read_json, write_json
from longstory.labels import are_several
from longstory.parquet import read_batches
from longstory.report.folder import keep_earlier
from longstory.shorten.counting import token_counter
from longstory.shorten.document import documents_of
from longstory.shorten.registry import build
from longstory.study.classifier import MULTILINGUAL

UNREADABLE, HARD_TO_READ = 0.3, 0.03  # shares of the characters that lie in unknown tokens


def check(*, documents: list[Path], study: dict[str, Any], runs: list[Any], cautions: Path, cards: Any = ()) -> None:
    files = {path.parent.name: path for path in (*documents, *cards)}
    classifiers = {each["name"]: each for each in study["settings"]["classifiers"]}
    found: dict[str, dict[str, None]] = {}
    if len({are_several(next(read_batches(path, ["label"]))["label"].to_pylist()) for path in set(documents)}) > 1:
        raise LongstoryError(
            "Some datasets have several labels to a document and some one. Give each kind its own study."
        )
    for run in runs:
        parts, strategy, said = run["parts"], study["strategies"][run["strategy"]], []
        if not strategy["portable"]:  # it fails where the corpus lacks what it needs
            build(strategy["kind"], strategy["parameters"]).transform(
                documents_of(pd.read_parquet(files[parts["corpus"]]))
            )
        for model in filter(None, [parts["model"], parts["writer"]]):
            said += _readable(files[parts["corpus"]], files[model], run["dataset"])
        if parts["model"]:
            said += _within_limits(read_json(files[parts["model"]]), classifiers[run["classifier"]], run)
        found.setdefault(run["dataset"], {}).update(dict.fromkeys(said))
    keep_earlier(cautions.parents[2])
    write_json({dataset: list(said) for dataset, said in found.items()}, cautions)


@cache
def _readable(documents: Path, model: Path, dataset: str) -> list[str]:
    card = read_json(model)
    texts = [text[:1000] for batch in read_batches(documents, ["text"]) for text in batch["text"][::8].to_pylist()]
    share = token_counter(str(model.with_name("tokenizer.json"))).share_in(
        card["unknown"], texts[:: len(texts) // 300 + 1]
    )
    fault = f"{card['name']} reads {share:.0%} of the text of {dataset} as unknown tokens"
    if share > UNREADABLE:
        other = "answerdotai/ModernBERT-base" if card["name"] == MULTILINGUAL else MULTILINGUAL
        other = other if "recipe" in card else "csebuetnlp/mT5_multilingual_XLSum"
        raise LongstoryError(f"{fault}.\nChoose a model that can read it, such as {other}.")
    return [f"{fault}, which lowers its scores."] * (share > HARD_TO_READ)


def _within_limits(card: dict[str, Any], own: dict[str, Any], run: dict[str, Any]) -> Iterator[str]:
    budget, name, stated = run["limit"]["budget"] or 0, card["name"], card["recipe"]["limit"]
    takes = min(card["takes"], (own["max_tokens"] or 10**9) - card["specials"])
    if budget > takes and "passage_tokens" not in own:
        raise LongstoryError(
            f"A budget of {budget} is past the {takes} tokens that {name} takes.\n"
            f"Set `budgets` to {takes} or less, or choose a model with a longer input."
        )
    limit = recipe_for(card, own, budget, run["unit"]).limit
    if stated and max(budget, own["max_tokens"] or 0) > stated and limit != stated:
        asked = f"a budget of {budget}" if budget > stated else f"max_tokens: {limit}"
        yield f"With {asked}, {name} reads past the {stated} tokens that its makers state, where it may do badly."
    if card["unasked"]:
        yield f"The hub could not be asked how {name} is to be used. Once it can, run with --forcerun fetch_model."
