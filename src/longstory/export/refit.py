"""Fitting a study's choice on all that may be trained on, into one folder."""

from contextlib import chdir
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from longstory.cache.keys import checksum
from longstory.cache.receipts import BY_TEXT, CACHE, RESULTS
from longstory.classify.classifier import Context, make_classifier
from longstory.classify.usage import recipe_for
from longstory.corpus.download import download
from longstory.corpus.duplicates import groups_of
from longstory.corpus.folds import choose_dev, make_folds
from longstory.corpus.holdout import documents_for
from longstory.errors import LongstoryError
from longstory.export.card import model_card
from longstory.export.choice import choose
from longstory.export.evaluate import record_training
from longstory.export.model import FORMAT, MANIFEST
from longstory.files import replacing, write_json
from longstory.neural.recipe import SEALED
from longstory.pipeline import Fold, Pipeline
from longstory.progress import log
from longstory.report.folder import UNFINISHED
from longstory.report.results import KEY, Results
from longstory.shorten.document import documents_of, with_summaries
from longstory.shorten.full import Full
from longstory.shorten.generated import summary_store
from longstory.shorten.registry import build, own_parameters
from longstory.state import save_learned
from longstory.study.classifier import load_classifier
from longstory.study.dataset import Dataset
lazy from longstory.neural.checkpoint import Checkpoint
lazy from longstory.neural.seq2seq import save_seq2seq


def export(folder: Path, out: Path, *, with_test: bool = False, **named: str | int | None) -> dict[str, Any]:
    """Returns the manifest. Vectors and summaries that the study's cache still holds are used."""
    folder, out = folder.absolute(), out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LongstoryError(f"{out} is there already. Name a new folder, or remove that one.")
    if (folder / UNFINISHED).exists():
        raise LongstoryError(
            "The last run of this study has not finished, so these results may be an earlier run's.\n"
            f"Run it to the end; or, to export from them as they are, delete {folder / UNFINISHED}."
        )
    results = Results(folder)
    run = choose(results, **named)
    if failed := results.study["failed"]:
        log.warning(f"{len(failed)} of the study's runs failed, so the choice is among the others.")
    # The study's paths start from the folder that it ran in, where `results` may be a link.
    homes = [
        home for home in (*folder.parents[1:2], Path.cwd()) if (home / RESULTS).resolve() == folder.resolve().parent
    ]
    with chdir(next((home for home in homes if (home / CACHE).is_dir()), ".")), replacing(out) as draft:
        manifest, table, _ = refit(results, run, draft, with_test=with_test)
        (draft / "README.md").write_text(model_card(results, run, manifest, table, with_test, out.name), "utf-8")
    return manifest


def refit(results: Results, run: dict[str, Any], out: Path, *, with_test: bool = False) -> tuple[Any, Any, Any]:
    """Writes the folder. Returns its manifest, its training documents, and any test set kept from the study."""
    (dataset,) = (Dataset(**each) for each in results.settings["datasets"] if each["name"] == run["dataset"])
    table, fold, test = _training_data(dataset, results.study["checksums"][dataset.name], with_test)
    log.info(f"Refitting {run['strategy']} with {run['classifier']} on {len(table):,} documents")
    out.mkdir()
    manifest = {
        "format": FORMAT,
        "longstory": version("longstory"),
        "text_column": dataset.text,
        "label_column": dataset.label,
        "documents": len(table),
        "studied_as": {"study": results.settings["name"], "models": results.study["models"]}
        | {name: run[name] for name in KEY},
        **_fit(results, run, table, fold, out),
    }
    record_training(table["text"], out)
    files = sorted(filter(Path.is_file, out.rglob("*")))
    manifest["sizes"] = {file.relative_to(out).as_posix(): file.stat().st_size for file in files}
    write_json(manifest, out / MANIFEST)
    for file in files:  # safetensors lets the owner alone read its files
        file.chmod((out / MANIFEST).stat().st_mode)
    return manifest, table, test


def _fit(results: Results, run: dict[str, Any], table: pd.DataFrame, fold: Fold, out: Path) -> dict[str, Any]:
    own = {"calibrate": False} | results.classifier(run["classifier"])  # format 1 measured no calibration
    described, precision = results.study["strategies"][run["strategy"]], results.study["precision"]
    card = _card(results, run["model"]) if run["model"] else {}
    limit = run["limit"]
    parameters = described["parameters"] | limit | {"budget": run["budget"] or results.settings["budgets"][0]}

    # What the strategy reads beside the texts travels with it, and is used from there.
    documents, files, strategy = documents_of(table), {}, build(described["kind"], parameters)
    for name, path in own_parameters(strategy).items():
        if isinstance(path, Path):
            if checksum(path) != described.get("checksums", {}).get(name, checksum(path)):
                raise _changed(path)
            files[name] = f"strategy/{name}/{path.name}"
            (out / files[name]).parent.mkdir(parents=True)
            path.copy(out / files[name])
    if isinstance(strategy, Full):
        parameters["unit"] = "words"  # it counts nothing, and tokenizing would take longer than reading until sure
    elif card:
        files["tokenizer"] = "tokenizer.json"
        Checkpoint.of(card).tokenizer().backend_tokenizer.save(str(out / "tokenizer.json"))
    if writing := strategy.summarizing(precision):
        writer = _card(results, run["writer"])
        del writing["model"], writing["revision"]
        stored = summary_store(BY_TEXT, writer, writing).get(table["text"].tolist())
        documents = with_summaries(documents, stored["summary"].to_pylist())
        save_seq2seq(Checkpoint.of(writer), out / "summarizer")
        files["model"], parameters["revision"] = "summarizer", None
    strategy = build(described["kind"], parameters | {name: str(out / file) for name, file in files.items()})

    recipe = recipe_for(card, own, **limit)
    context = Context(precision, results.metric, card, recipe, BY_TEXT, strategy.stopping())
    pipeline = Pipeline(strategy=strategy, classifier=make_classifier(load_classifier(own), context))
    pipeline.learn(documents, table["label"].to_numpy(), fold, results.settings["seeds"][0])
    save_learned(strategy, out / "strategy")
    save_learned(Pipeline(decision_=pipeline.decision_), out / "decision")
    pipeline.classifier.save(out, pipeline.classes_.tolist())
    stands_alone = own["kind"] == "finetune" and isinstance(strategy, Full) and not own["with_tfidf"]
    if (config := out / "model/config.json").exists() and not stands_alone:
        config.rename(config.with_name(SEALED))
    return {
        "classes": pipeline.classes_.tolist(),
        "strategy": {"kind": described["kind"], "parameters": parameters, "files": files},
        "classifier": own | {"strategies": None, "datasets": None},
        "recipe": asdict(recipe),
        "chosen": pipeline.classifier.chosen,
        "precision": precision,
    }


def _training_data(dataset: Dataset, studied: str, with_test: bool) -> tuple[pd.DataFrame, Fold, pd.DataFrame]:
    """All the documents, whatever sample the study took; but of the user's own split, not the test set."""
    path = dataset.file
    if path and not path.exists():
        raise LongstoryError(f"There is no {path}. Export from the folder that the study ran in, with its data.")
    if path and checksum(path) != studied:
        raise _changed(path)
    if dataset.downloads:
        download(dataset.downloads, path := CACHE / "download" / dataset.downloads / "archive.tar.gz")
    table, _, test = documents_for(dataset.model_copy(update={"sample": None}), path, with_test=with_test)
    if "split" in table and not with_test:
        parts = make_folds(
            table, folds=2, dev="from_train", **dataset.model_dump(include={"length_bins", "keep_copies"})
        )
        log.info(
            f"Your {(parts['part'] == 'test').sum():,} test documents are left out. --with-test trains on them too."
        )
        used = parts["part"].isin(["train", "dev"])
        return table[used], Fold.of(parts[used]), test
    parts = table[["label", "words"]].assign(fold=1, group=groups_of(table))
    parts["part"] = np.where(choose_dev(parts, dataset.length_bins, 1), "dev", "train")
    return table, Fold.of(parts), test


def _card(results: Results, model: str) -> dict[str, Any]:
    """Of the very weights that the study measured."""
    card = results.study["cards"][model]
    if card.get("checksum") and checksum(Path(card["name"])) != card["checksum"]:
        raise _changed(Path(card["name"]))
    return card


def _changed(path: Path) -> LongstoryError:
    return LongstoryError(f"{path} has changed since the study. Run the study again first.")
