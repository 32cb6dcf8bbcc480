"""The steps of a study, in the order that data flows."""

import os
from itertools import product
from pathlib import Path
from typing import Any

from longstory.classify.classifier import modules_of
from longstory.errors import LongstoryError
from longstory.hardware import best_precision
from longstory.plan.corpus import Corpus, plan_corpus
from longstory.plan.graph import RESULTS, Content, Graph, Step, leaves
from longstory.plan.results import plan_results
from longstory.plan.stores import Store
from longstory.shorten.abstractive import Abstractive
from longstory.shorten.strategy import Strategy
from longstory.shorten.text_guide import TextGuide
from longstory.study.classifier import Classifier, Embed, Finetune, Pretrained
from longstory.study.strategy import Variant
from longstory.study.study import Study

# A cluster job plans again on another machine, and learns from this which precision `auto` stood for.
PRECISION_VARIABLE = "LONGSTORY_PRECISION"
HEAVY = ("locate", "measure", "summarize", "count_words", "rank_words", "shorten", "encode", "classify", "finetune")


class Plan(Graph):
    """Making it reads the user's files for their checksums, and needs no network and no model."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study, self.folder = study, RESULTS / study.name
        automatic = os.environ.get(PRECISION_VARIABLE) or best_precision()
        self.precision: Any = automatic if study.precision == "auto" else study.precision
        self.left_out = [d for d in study.datasets if d.optional and d.path and not Content(d.path).path.exists()]
        self.corpora = [plan_corpus(self, d, study) for d in study.datasets if d not in self.left_out]
        self._stores: dict[Path, Store] = {}
        self._data_checks = self.of("split")
        for corpus, classifier, variant in product(self.corpora, study.classifiers, study.variants()):
            if variant.runs(corpus.name, classifier):
                for budget in (variant.entry.budgets or study.budgets) if variant.strategy.budgeted else [None]:
                    self._run(corpus, classifier, variant, budget)
        for store in self._stores.values():
            store.plan(self, study.shards)
        self._put_errors_first()
        plan_results(self, study, self.corpora, self.precision)

    def check_files(self) -> None:
        """Apart from planning, since redrawing a study's figures needs none of its files."""
        if not self.corpora:
            raise LongstoryError(f"There is no {self.left_out[0].path}, and the study has no other dataset.")
        for content in leaves([step.given for step in self.steps.values()]):
            if isinstance(content, Content) and not content.path.exists():
                raise LongstoryError(f"There is no {content.given}. Give its path, starting from {Path.cwd()}.")

    def _run(self, corpus: Corpus, classifier: Classifier, variant: Variant, budget: int | None) -> None:
        """One strategy at one budget with one classifier, for each seed."""
        model = None
        if isinstance(classifier, Pretrained):
            model = self._fetch("fetch_model", model=classifier.model, revision=classifier.revision)
            if budget and budget == max(variant.entry.budgets or self.study.budgets):
                title = f"Checking the budget against {classifier.name}"
                self.add("check_budget", str(budget), title, {"model": model, "budget": budget})
        counter = model if self.study.unit == "tokens" else None
        shortened = self._shorten(corpus, variant, budget, counter)

        # Its name, and where else it runs, have no bearing on a run.
        settings = classifier.model_dump(exclude={"strategies", "datasets"}) | {"name": classifier.kind}
        given: dict[str, Any] = {
            "corpus": corpus.documents,
            "folds": corpus.folds,
            "shortened": shortened,
            "classifier": settings,
        }
        rule, store = "classify", None
        if isinstance(classifier, Embed):
            encoding = {"model": model, "precision": self.precision, **classifier.encoding()}
            store = self._shared(Store("encode", classifier.model, f"Encoding for {classifier.name}", encoding))
            store.use(corpus=corpus.documents, shortened=shortened)
            given["vectors"] = store.folder
        elif isinstance(classifier, Finetune):
            rule = "finetune"
            given |= {"model": model, "precision": self.precision, "metric": self.study.metric}
        predictions, code = {}, modules_of(classifier)
        for seed in self.study.seeds:
            title = f"Training {classifier.name} on {_describe(corpus, variant, budget)}, seed {seed}"
            label = f"{shortened.key.rpartition('-')[0]}-{classifier.kind}-seed{seed}"
            predictions[seed] = self.add(rule, label, title, given | {"seed": seed}, function="classify", code=code)
        if store:
            store.readers += predictions.values()
        names = {"dataset": corpus.name, "classifier": classifier.name, "strategy": variant.name, "budget": budget}
        unit = "tokens" if counter else "words"
        corpus.runs.append(names | {"unit": unit, "shortened": shortened, "predictions": predictions})

    def _shorten(self, corpus: Corpus, variant: Variant, budget: int | None, counter: Step | None) -> Step:
        """`counter` fetches the model whose tokens count. Without one, words do."""
        strategy, kind, store = variant.strategy, type(variant.strategy), None
        # A parameter of type Path names a file whose content the result depends on.
        parameters = {key: Content(str(v)) if isinstance(v, Path) else v for key, v in variant.parameters().items()}
        given: dict[str, Any] = {"corpus": corpus.documents, "kind": f"{kind.__module__}:{kind.__qualname__}"}
        given["parameters"] = parameters | ({"budget": budget} if budget else {})
        if counter:
            measuring = {"corpus": corpus.documents, "model": counter}
            given["tokens"] = self.add("measure", corpus.label, f"Tokenizing {corpus.name}", measuring)
        if strategy.learns:
            given["folds"] = corpus.folds
        if type(strategy) is TextGuide:
            given["word_lists"] = corpus.word_lists[variant.name] = self._word_lists(corpus, variant.name, strategy)
        if isinstance(strategy, Abstractive):
            store = self._summaries(variant.name, strategy)
            store.use(corpus=corpus.documents)
            given["summaries"] = store.folder
        label, title = (
            f"{corpus.label}-{kind.__name__}-{budget or ''}",
            f"Shortening {_describe(corpus, variant, budget)}",
        )
        code = [each.__module__ for each in kind.__mro__ if issubclass(each, Strategy)]
        step = self.add("shorten", label, title, given, code=code)
        if store:
            store.readers.append(step)
        if not strategy.portable:
            # In words it needs no model, so a corpus without summaries is refused before any is fetched.
            self._data_checks.append(self._shorten(corpus, variant, budget, None) if counter else step)
        return step

    def _word_lists(self, corpus: Corpus, name: str, strategy: TextGuide) -> Step:
        bag = self.add("count_words", corpus.label, f"Counting words in {corpus.name}", {"corpus": corpus.documents})
        given = {"corpus": corpus.documents, "folds": corpus.folds, "bag": bag, **strategy.listing()}
        label = f"{corpus.label}-{strategy.size}-{strategy.ranking}"
        return self.add("rank_words", label, f"Ranking words for {corpus.name}, {name}", given)

    def _summaries(self, name: str, strategy: Abstractive) -> Store:
        parameters = strategy.summarizing(self.precision)
        checkpoint = {key: parameters.pop(key) for key in ("model", "revision")}
        model = self._fetch(
            "fetch_summarizer", **checkpoint, generation=strategy.generation, input_tokens=strategy.input_tokens
        )
        given = {"model": model, "parameters": parameters}
        return self._shared(Store("summarize", strategy.model, f"Summarizing for {name}", given))

    def _shared(self, store: Store) -> Store:
        return self._stores.setdefault(store.folder, store)

    def _fetch(self, rule: str, model: str, **given: Any) -> Step:
        local = Content(model)
        weights = local.checksum if local.path.is_dir() else None
        given["model"] = str(local.path) if weights else model
        return self.add(rule, local.path.name, f"Fetching {model}", given, also=weights)

    def _put_errors_first(self) -> None:
        """The data is checked before any model loads, and the models before any heavy work."""
        models = self.of("fetch_model", "fetch_summarizer")
        for step in models:
            step.after += self._data_checks
        checks = self._data_checks + models + self.of("check_budget")
        for step in self.of(*HEAVY):
            if step not in checks:
                step.after += checks


def _describe(corpus: Corpus, variant: Variant, budget: int | None) -> str:
    return f"{corpus.name}, {variant.name}" + (f" at {budget}" if budget else "")
