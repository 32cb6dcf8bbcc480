"""Gather a study's runs into its results folder, which from then on needs no cache."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import batched, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from longstory.cache.receipts import failures
from longstory.corpus.holdout import NEAR_COPY
from longstory.errors import LongstoryError
from longstory.files import read_json, remove, replacing, write_json
from longstory.labels import are_several, counts, names, shown, some_of
from longstory.parquet import read_facts, write_table
from longstory.report.folder import CONCLUSIONS
from longstory.report.results import FORMAT, KEY, write_csv
from longstory.stats.metrics import metric_for
from longstory.stats.quality import MISTAKES
from longstory.steps.kept import describe_kept, example_version, pick_examples, tested_versions
from longstory.steps.signal import locate_signal

LIBRARIES = "longstory torch transformers tokenizers scikit-learn xgboost shap numpy scipy pandas"
WORD_LIST = {"dataset": str, "strategy": str, "fold": int, "word": str, "importance": float}
PREDICTION = dict.fromkeys([*KEY, "seed", "fold", "id", "group", "label", "predicted"], pa.large_string())
PREDICTION |= dict.fromkeys(["budget", "seed", "fold", "group"], pa.int64())


def aggregate(
    *,
    study: dict[str, Any],
    runs: list[dict[str, Any]],
    cautions: Path,
    record: Path,
    predictions: Path,
    costs: Path,
    stamp: Path,
    cards: Sequence[Path] = (),
    vectors: Sequence[Path] = (),
    **files: list[Path],
) -> None:
    """The other `files` follow the `runs`: documents, dropped, folds, shortened, and for each seed, tested."""
    folder, settings, said = record.parent, study["settings"], read_json(cautions)
    seeds = batched(files.pop("tested"), len(settings["seeds"]), strict=True)
    runs = [
        run
        | {name: each[place] for name, each in files.items()}
        | {"tested": dict(zip(settings["seeds"], tested, strict=True))}
        for place, (run, tested) in enumerate(zip(runs, seeds, strict=True))
    ]
    causes = [failures(run["tested"].values()) for run in runs]
    failed = [_names(run) | {"cause": cause[0]} for run, cause in zip(runs, causes, strict=True) if cause]
    if not (runs := [run for run, cause in zip(runs, causes, strict=True) if not cause]):
        raise LongstoryError(
            "no run finished.\nError: " + "\nError: ".join(dict.fromkeys(run["cause"] for run in failed))
        )

    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    examples, records, mistakes = [], [], []
    for dataset, own in groupby(runs, itemgetter("dataset")):
        first, *others = own
        corpus, folds = _read_corpus(first["documents"]), pd.read_parquet(first["folds"], filters=[("repeat", "==", 0)])
        said[dataset] += folds.attrs.pop("cautions")
        dropped = pd.read_parquet(first["dropped"])
        said[dataset] += [*read_facts(first["documents"])["cautions"], *_left_out(dropped, corpus["label"])]
        picked = pick_examples(corpus, folds) if settings["show_text"] else {}
        for name, table in _corpus_tables(corpus, dropped, folds).items():
            tables[name].append(table.assign(dataset=dataset)[["dataset", *table]])
        corpus, lists = corpus.drop(columns="text"), {}
        for run in (first, *others):
            kept, shortening = tested_versions(run["shortened"], folds), read_facts(run["shortened"])
            by_seed = {seed: pd.read_parquet(path, columns=["tokens", "cut"]) for seed, path in run["tested"].items()}
            trainings = [
                fold | {"seed": seed + fold["repeat"]}
                for seed, table in by_seed.items()
                for fold in table.attrs["folds"]
            ]
            mistakes.append(_names(run) | {"mistakes": _mistakes(trainings, corpus["id"], settings["show_text"])})
            spent = _costs(run["unit"], kept, pd.concat(by_seed.values()), shortening, trainings)
            for name, table in {"costs": spent, **describe_kept(corpus, kept)}.items():
                tables[name].append(pd.DataFrame(_names(run), table.index).join(table))
            models = {role: run["parts"][role] for role in ("model", "writer")} | {
                "limit": run["limit"],
                "reach": trainings[0]["reach"],
            }
            records.append(_names(run) | models | {"strategy_chose": shortening["chosen"], "trainings": trainings})
            lists[run["strategy"]] = shortening["words"] if settings["show_text"] else {}
            for row, example in picked.items():
                example["kept"].append(_names(run) | example_version(kept, row))
        words = [
            (dataset, name, fold, *word) for name, each in lists.items() for fold in each for word in each[fold].items()
        ]
        tables["word_lists"].append(pd.DataFrame(words, columns=list(WORD_LIST)).astype(WORD_LIST))
        examples += [{"dataset": dataset, **example} for example in picked.values()]

    for outdated in (*CONCLUSIONS, "data/tested.json"):
        remove(folder / outdated)
    whole = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    whole = {name: table.astype({"budget": "Int64"}) if "budget" in table else table for name, table in whole.items()}
    several = are_several(whole["documents"]["label"])
    _write_predictions(runs, predictions, several)
    write_csv(whole.pop("costs"), costs)
    for name, table in whole.items():
        write_table(table, folder / "data" / f"{name}.parquet")
    write_json(examples, folder / "data" / "examples.json")
    write_json(mistakes, folder / "data" / "mistakes.json")
    write_json(records, folder / "data" / "runs.json")
    fetched = {path.parent.name: read_json(path) for path in cards}
    facts = {
        "models": {card["name"]: card["revision"] for card in fetched.values()},
        "cards": fetched,
        "several_labels": several,
        "settings": settings | {"metric": metric_for(settings["metric"], several)},
        "libraries": {library: version(library) for library in LIBRARIES.split()},
        "devices": sorted({training["device"] for run in records for training in run["trainings"]}),
        "encodings": _encodings([path for path in vectors if not failures([path])]),
    }
    write_json({"format": FORMAT, **study, **facts, "cautions": said, "failed": failed}, record)


def _names(run: dict[str, Any]) -> dict[str, Any]:
    return {name: run[name] for name in KEY}


def _left_out(dropped: pd.DataFrame, kept: pd.Series) -> Iterator[str]:
    unseen = counts(dropped["label"][dropped["reason"] == "not sampled"]).index.difference(counts(kept).index)
    if len(unseen):
        yield f"The sample lacks {some_of(unseen)}, so the scores say nothing of those, though export learns them."
    if copies := (dropped["reason"] == NEAR_COPY).sum():
        yield f"{copies:,} copies or near copies of test documents were left out of training."
    if len(classes := dropped["label"][dropped["reason"] == "class set aside"].unique()):
        yield f"The model never answers {some_of(classes)}: too rare to learn and test, or otherwise set aside."


def _mistakes(trainings: list[dict[str, Any]], ids: pd.Series, show_text: bool) -> list[dict[str, Any]]:
    """The surest of the first seed's. They quote documents, so they are taken out of the trainings' record."""
    found = [(training["seed"], each) for training in trainings for each in training.pop("mistakes", [])]
    first = sorted((each for seed, each in found if seed == trainings[0]["seed"]), key=lambda each: -each["confidence"])
    return [each | {"id": ids[each["id"]], "quoted": each["quoted"] * show_text} for each in first[:MISTAKES]]


def _encodings(indexes: list[Path]) -> dict[str, int]:
    distinct = pa.concat_tables(map(pq.read_table, indexes)).group_by(["store", "key"]).aggregate([]) if indexes else []
    return {"wanted": sum(read_facts(path)["wanted"] for path in indexes), "distinct": len(distinct)}


def _read_corpus(path: Path) -> pd.DataFrame:
    wanted = [name for name in pq.read_schema(path).names if name in ("id", "text", "label", "words", "extract")]
    corpus = pd.read_parquet(path, columns=wanted)
    return corpus.assign(characters=corpus["text"].str.len())


def _corpus_tables(corpus: pd.DataFrame, dropped: pd.DataFrame, folds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    labels = folds.assign(label=corpus["label"].to_numpy()[folds["row"]]).groupby(["fold", "part"])["label"]
    parts = pd.concat({key: counts(own) for key, own in labels}, names=["fold", "part", "label"])
    documents, used = corpus[["id", "label", "words"]], corpus.index.isin(folds["row"][folds["part"] != "unused"])
    copies = documents[~used].assign(reason=NEAR_COPY, same_as="")
    return {
        "documents": documents[used],
        "dropped": pd.concat([dropped, copies]).assign(
            label=lambda rows: rows["label"].map(lambda x: x and shown(x)).astype(str)
        ),
        "signal": locate_signal(corpus[["text", "label"]], folds["group"].to_numpy()[: len(corpus)]),
        "folds": parts.sort_index().reset_index(name="documents"),
    }


def _write_predictions(runs: list[dict[str, Any]], path: Path, several: bool) -> None:
    """One run and seed at a time, each a row group of its own, which can be read back alone."""
    firsts = [pq.read_schema(path) for run in runs for path in run["tested"].values()]
    probabilities = {field.name: field.type for first in firsts for field in first if field.name.startswith("p_")}
    lists = dict.fromkeys(["label", "predicted"] * several, pa.list_(pa.string()))
    schema = pa.schema(PREDICTION | lists | probabilities)
    # pandas reads whole numbers with gaps as floats, unless it left a note of its own.
    noted = pa.Schema.from_pandas(schema.empty_table().to_pandas().astype({"budget": "Int64"}), preserve_index=False)
    schema = schema.with_metadata(noted.metadata)
    repeating = [name for name in PREDICTION if name not in ("id", "group")]
    with replacing(path) as draft, pq.ParquetWriter(draft, schema, use_dictionary=repeating) as writer:
        for run in runs:
            documents = pq.read_table(run["documents"], columns=["id", "label"])
            for seed, tested in _by_seed(run["tested"]):
                columns = {name: tested[name] for name in tested.column_names}
                columns |= {name: documents[name].take(tested["row"]) for name in documents.column_names}
                columns |= {name: pa.array(map(names, columns[name].to_pylist()), lists[name]) for name in lists}
                same = run | {"seed": seed}  # a class of another dataset has no value at all
                for field in (field for field in schema if field.name not in columns):
                    columns[field.name] = pa.repeat(pa.scalar(same.get(field.name), field.type), len(tested))
                writer.write_table(pa.table(columns, schema))


def _by_seed(files: dict[int, Path]) -> Iterator[tuple[int, pa.Table]]:
    """A repeat of the folds counts as a further seed."""
    for seed, file in files.items():
        table = pq.read_table(file)
        for repeat in table["repeat"].unique().to_pylist():
            yield seed + repeat, table.filter(pc.field("repeat") == repeat)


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
