"""Gather a study's runs into its results folder, which from then on needs no cache."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from longstory.files import read_json, remove, replacing, write_json, write_table
from longstory.report.results import FORMAT, KEY, write_csv
from longstory.steps.kept import describe_kept, example_version, pick_examples, tested_versions
from longstory.steps.tables import read_facts

LIBRARIES = "longstory torch transformers tokenizers scikit-learn xgboost shap numpy scipy pandas"
WORD_LIST = {"strategy": str, "fold": int, "word": str, "importance": float}
PREDICTION = dict.fromkeys([*KEY, "seed", "fold", "id", "group", "label", "predicted"], pa.large_string())
PREDICTION |= dict.fromkeys(["budget", "seed", "fold", "group"], pa.int64())


def aggregate(
    output: Path, *, study: dict[str, Any], datasets: list[dict[str, Any]], models: list[Path], encodings: list[Path]
) -> None:
    """Each dataset holds its files and its `runs`: a strategy at a budget with a classifier, over all seeds."""
    folder, show_text = output.parent, study["settings"]["show_text"]
    for outdated in ("scores.csv", "comparisons.csv", "ranking.txt", "report.html"):
        remove(folder / outdated)
    tables: dict[str, list[pd.DataFrame]] = {}
    examples, runs = [], []
    for dataset in datasets:
        corpus, folds = _read_corpus(dataset["documents"]), pd.read_parquet(dataset["folds"])
        shown = pick_examples(corpus, folds) if show_text else {}
        corpus = corpus.drop(columns="text")
        for name, table in _corpus_tables(dataset, corpus, folds, show_text):
            tables.setdefault(name, []).append(table)
        for run in dataset["runs"]:
            names = {name: run[name] for name in KEY}
            kept = tested_versions(run["shortened"], folds)
            shortening = read_facts(run["shortened"])
            by_seed = {
                seed: pd.read_parquet(path, columns=["tokens", "cut"]) for seed, path in run["predictions"].items()
            }
            trainings = [fold | {"seed": seed} for seed, table in by_seed.items() for fold in table.attrs["folds"]]
            costs = _costs(run["unit"], kept, pd.concat(by_seed.values()), shortening, trainings)
            for name, table in {"costs": costs, **describe_kept(corpus, kept)}.items():
                tables.setdefault(name, []).append(pd.DataFrame(names, table.index).join(table))
            runs.append(names | {"strategy_chose": shortening["chosen"], "trainings": trainings})
            for row, example in shown.items():
                example["kept"].append(names | example_version(kept, row))
        examples += [{"dataset": dataset["name"], **example} for example in shown.values()]

    whole = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    whole = {name: table.astype({"budget": "Int64"}) if "budget" in table else table for name, table in whole.items()}
    _write_predictions(datasets, folder / "predictions.parquet")
    write_csv(whole.pop("costs"), folder / "costs.csv")
    for name, table in whole.items():
        write_table(table, folder / "data" / f"{name}.parquet")
    write_json(examples, folder / "data" / "examples.json")
    write_json(runs, folder / "data" / "runs.json")
    cards = [read_json(path) for path in models]
    counts = [read_json(path) for path in encodings]
    record = {
        "format": FORMAT,
        **study,
        "models": {card["name"]: card["revision"] for card in cards},
        "libraries": dict(_versions()),
        "devices": sorted({training["device"] for run in runs for training in run["trainings"]}),
        "encodings": {name: sum(count[name] for count in counts) for name in ("wanted", "distinct")},
    }
    write_json(record, output)


def _read_corpus(path: Path) -> pd.DataFrame:
    wanted = [name for name in pq.read_schema(path).names if name in ("id", "text", "label", "words", "extract")]
    corpus = pd.read_parquet(path, columns=wanted)
    return corpus.assign(characters=corpus["text"].str.len())


def _corpus_tables(
    dataset: dict[str, Any], corpus: pd.DataFrame, folds: pd.DataFrame, show_text: bool
) -> Iterator[tuple[str, pd.DataFrame]]:
    dropped = pd.read_parquet(dataset["documents"].with_name("dropped.parquet"))
    parts = folds.assign(label=corpus["label"].to_numpy()[folds["row"]]).value_counts(["fold", "part", "label"])
    lists = [pd.DataFrame(columns=list(WORD_LIST)).astype(WORD_LIST)]
    if show_text:
        lists += [pd.read_parquet(path).assign(strategy=name) for name, path in dataset["word_lists"].items()]
    for name, table in {
        "documents": corpus[["id", "label", "words"]],
        "dropped": dropped,
        "signal": pd.read_parquet(dataset["signal"]),
        "folds": parts.sort_index().reset_index(name="documents"),
        "word_lists": pd.concat(lists),
    }.items():
        yield name, table.assign(dataset=dataset["name"])[["dataset", *table]]


def _write_predictions(datasets: list[dict[str, Any]], path: Path) -> None:
    """One run and seed at a time, each a row group of its own, which can be read back alone."""
    firsts = [pq.read_schema(next(iter(each["runs"][0]["predictions"].values()))) for each in datasets if each["runs"]]
    probabilities = {field.name: field.type for first in firsts for field in first if field.name.startswith("p_")}
    schema = pa.schema(PREDICTION | probabilities)
    # pandas reads whole numbers with gaps as floats, unless it left a note of its own.
    schema = pa.Schema.from_pandas(schema.empty_table().to_pandas().astype({"budget": "Int64"}), preserve_index=False)
    repeating = [name for name in PREDICTION if name not in ("id", "group")]
    with replacing(path) as draft, pq.ParquetWriter(draft, schema, use_dictionary=repeating) as writer:
        for dataset in datasets:
            documents = pq.read_table(dataset["documents"], columns=["id", "label"])
            for run in dataset["runs"]:
                for seed, source in run["predictions"].items():
                    tested = pq.read_table(source)
                    columns = {name: tested[name] for name in tested.column_names}
                    columns |= {name: documents[name].take(tested["row"]) for name in documents.column_names}
                    same = run | {"seed": seed}  # a class of another dataset has no value at all
                    for field in (field for field in schema if field.name not in columns):
                        columns[field.name] = pa.repeat(pa.scalar(same.get(field.name), field.type), len(tested))
                    writer.write_table(pa.table(columns, schema))


def _costs(
    unit: str, kept: pa.Table, tested: pd.DataFrame, shortening: dict[str, Any], trainings: list[dict[str, Any]]
) -> pd.DataFrame:
    """Times are for one fold, as if nothing were cached."""
    predicting = sum(training["predict_seconds"] for training in trainings) / len(tested)
    row = {
        "unit": unit,
        "mean_length": kept["length"].to_numpy().mean(),
        "share_cut": kept["changed"].to_numpy().mean(),
        "tokens_read": tested["tokens"].mean(),
        "share_cut_by_model": tested["cut"].mean(),
        "share_over_summarizer": shortening.get("overflowed", float("nan")) / len(kept),
        "shorten_seconds": shortening["seconds"],
        **pd.DataFrame(trainings)[["train_seconds", "predict_seconds"]].mean(),
        "seconds_per_1000": 1000 * (shortening["seconds_each"] + predicting),
    }
    return pd.DataFrame([row])


def _versions() -> Iterator[tuple[str, str]]:
    for library in LIBRARIES.split():
        with suppress(PackageNotFoundError):
            yield library, version(library)
