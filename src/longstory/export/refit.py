"""Refitting a study's choice on all the data, into one folder."""

import shutil
from contextlib import chdir
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from longstory.classify.classifier import Context, make_classifier
from longstory.classify.vectors import Vectorizer
from longstory.corpus.duplicates import groups_of
from longstory.errors import LongstoryError
from longstory.export.choice import choose, median_epoch, narrowed
from longstory.export.model import FORMAT, MANIFEST
from longstory.files import read_json, replacing, write_json
from longstory.learners.examples import Examples, inner_folds
from longstory.plan.make import make
from longstory.plan.plan import Plan
from longstory.progress import log
from longstory.report.results import KEY, Results
from longstory.shorten.document import documents_of
from longstory.shorten.registry import build
from longstory.state import save_learned
from longstory.steps.shorten import with_summaries
from longstory.study.classifier import Embed, Pretrained
from longstory.study.study import load_study


def export(folder: Path, out: Path, **named: str | int | None) -> dict[str, Any]:
    """Returns the manifest. What the study's cache still holds is used; the rest is made again."""
    folder, out = folder.resolve(), out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LongstoryError(f"{out} is there already. Name a new folder, or remove that one.")
    results = Results(folder)
    run = choose(results, **named)
    # The study's paths start from the folder that it ran in.
    with chdir(folder.parents[1] if (folder.parent / "cache").is_dir() else "."), replacing(out) as draft:
        manifest = _refit(_plan(results, run), median_epoch(run), draft)
        manifest["studied_as"] = {"study": results.settings["name"], "models": results.study["models"]} | {
            name: run[name] for name in KEY
        }
        write_json(manifest, draft / MANIFEST)
    return manifest


def _plan(results: Results, run: dict[str, Any]) -> Plan:
    plan = Plan(load_study(narrowed(results, run, pinned=False)))
    cards = [
        read_json(step.output) if step.output.exists() else None for step in plan.of("fetch_model", "fetch_summarizer")
    ]
    if not all(card and results.study["models"].get(card["name"]) == card["revision"] for card in cards):
        plan = Plan(load_study(narrowed(results, run, pinned=True)))
    plan.check_files()
    if plan.corpora[0].checksum != results.study["checksums"][run["dataset"]]:
        raise LongstoryError(f"{plan.study.datasets[0].path} has changed since the study. Run the study again first.")
    return plan


def _refit(plan: Plan, epoch: int | None, out: Path) -> dict[str, Any]:
    (corpus,), (settings,), (variant,) = plan.corpora, plan.study.classifiers, plan.study.variants()
    (run,) = corpus.runs
    for step in plan.steps.values():
        step.after.clear()  # the study has passed its checks, and nothing is dealt into folds here
    table = pd.read_parquet(make(corpus.documents))
    groups = groups_of(table)
    labels, documents = table["label"].to_numpy(), documents_of(table)
    log.info(f"Refitting {variant.name} with {settings.name} on {len(table):,} documents")
    out.mkdir()

    parameters = variant.describe()["parameters"] | {"unit": run["unit"], "budget": plan.study.budgets[0]}
    files, model = {}, {}
    for name, path in variant.parameters().items():
        if isinstance(path, Path):
            files[name] = f"strategy/{name}/{path.name}"
            (out / files[name]).parent.mkdir(parents=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, out / files[name])
    if isinstance(settings, Pretrained):
        model = read_json(card := make(plan.of("fetch_model")[0]))
        (out / "tokenizer.json").write_bytes(card.with_name("tokenizer.json").read_bytes())
        files["tokenizer"] = "tokenizer.json"
    if summaries := run["shortened"].given.get("summaries"):
        for shard in plan.of("summarize"):
            make(shard)
        documents, _ = with_summaries(documents, summaries)
        _save_summarizer(read_json(plan.of("fetch_summarizer")[0].output), out / "summarizer")
        files["model"], parameters["revision"] = "summarizer", None
    strategy = build(variant.entry.kind, parameters | {name: str(out / file) for name, file in files.items()})
    texts = [each.text for each in strategy.fit_shorten(documents, labels, groups)]
    save_learned(strategy, out / "strategy")

    context = Context(plan.precision, plan.study.metric, model, epoch=epoch)
    if isinstance(settings, Embed):
        context = replace(context, vectors=plan.of("classify")[0].given["vectors"])
        assert context.vectors
        Vectorizer(model, precision=plan.precision, **settings.encoding()).fill(context.vectors, lambda: [texts])
        _save_encoder(model, out / "model")
    classifier = make_classifier(settings, context)
    features = classifier.read(texts, table["text"].tolist()).features
    # A tenth serves as dev, but for a class that the rest would then lack.
    train, _ = next(inner_folds(groups, 10))
    dev = table["label"].isin(table["label"].iloc[train].unique()).to_numpy(copy=True)
    dev[train] = False
    examples, classes = Examples.of(features, labels, dev, groups, settings.class_weight == "balanced")
    classifier.fit(examples, plan.study.seeds[0])
    classifier.save(out, classes.tolist())
    return {
        "format": FORMAT,
        "longstory": version("longstory"),
        "classes": classes.tolist(),
        "documents": len(table),
        "strategy": {"kind": variant.entry.kind, "parameters": parameters, "files": files},
        "classifier": settings.model_dump(mode="json"),
        "chosen": classifier.chosen,
        "precision": plan.precision,
    }


def _save_encoder(card: dict[str, Any], folder: Path) -> None:
    from transformers import AutoModel

    from longstory.neural.checkpoint import Checkpoint

    checkpoint = Checkpoint.of(card)
    checkpoint.model(AutoModel, new=("pooler",)).save_pretrained(folder)
    checkpoint.tokenizer().save_pretrained(folder)


def _save_summarizer(card: dict[str, Any], folder: Path) -> None:
    from longstory.neural.checkpoint import Checkpoint
    from longstory.neural.device import dtype_of
    from longstory.neural.seq2seq import load_seq2seq

    checkpoint = Checkpoint.of(card)
    load_seq2seq(checkpoint, dtype_of("fp32")).save_pretrained(folder)
    checkpoint.tokenizer().save_pretrained(folder)
