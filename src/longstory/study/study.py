"""A study file."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from longstory.errors import LongstoryError, suggest
from longstory.study.base import Name, Settings, Some, checked
from longstory.study.classifier import Classifier
from longstory.study.dataset import Dataset
from longstory.study.strategy import StrategyEntry, Variant

Metric = Literal["mcc", "macro_f1", "micro_f1", "accuracy", "roc_auc", "exact_match"]


class Published(Settings):
    """Scores from a paper, to stand beside the measured ones."""

    source: str
    """Whose they are."""
    dataset: str | None = None
    """The dataset that they belong beside. By default, every one."""
    scores: dict[str, dict[Metric, Annotated[float, Field(ge=-1, le=1)]]]
    """For each strategy, its scores between -1 and 1."""


class Study(Settings):
    """Every strategy is tried at every budget, with every classifier, on every dataset."""

    name: Name
    """The results go to `results/NAME/`."""
    datasets: Some[Dataset]
    """The corpora."""
    strategies: Some[StrategyEntry]
    """The ways of shortening to compare."""
    classifiers: Some[Classifier]
    """What reads the shortened texts."""
    budgets: Some[PositiveInt] = Field(default=[128])
    """The lengths to shorten to."""
    unit: Literal["tokens", "words"] = "tokens"
    """What a budget counts: the classifier's own tokens, special ones apart, or words."""
    folds: Annotated[int, Field(ge=2)] = 5
    """How many folds, unless the dataset brings its own."""
    repeats: PositiveInt = 1
    """Deal the folds this many times for the runs where that is cheap, which narrows their intervals."""
    dev: Literal["from_train", "from_heldout"] = "from_train"
    """Where the dev part comes from. With `from_heldout`, a quarter of the documents is never tested."""
    seeds: Some[NonNegativeInt] = Field(default=[0])
    """One training for each. The folds stay the same."""
    baseline: str | None = None
    """The strategy that the others are tested against. By default `head`, or else the first."""
    metric: Metric = "mcc"
    """What decides the ranking and the answers. With several labels, `micro_f1` stands in for `mcc` and `roc_auc`."""
    margin: NonNegativeFloat = 0.02
    """A difference within this counts as equivalent."""
    resamples: Annotated[int, Field(ge=100)] = 10_000
    """Bootstrap resamples."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """What models compute in. `auto` is bf16 where the planning machine has instructions for it."""
    shards: PositiveInt = 1
    """How many jobs share each model's summarizing or encoding. More than one is for a cluster."""
    jobs_per_gpu: PositiveInt = 1
    """How many neural jobs share each GPU of one machine. One small model leaves most of a large GPU idle."""
    show_text: bool = True
    """`false` keeps the documents' text and words out of `results/NAME/`, for confidential corpora."""
    published: list[Published] = Field(default=[])
    """Scores from papers."""

    def variants(self) -> list[Variant]:
        return [variant for entry in self.strategies for variant in entry.variants()]

    def baseline_name(self) -> str:
        names = [variant.name for variant in self.variants()]
        return self.baseline or ("head" if "head" in names else names[0])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.lower() in {"cache", "logs"}:
            raise ValueError(f"name: results/{self.name} is taken. Choose another name.")
        variants = self.variants()
        datasets, classifiers = [d.name for d in self.datasets], [c.name for c in self.classifiers]
        strategies = [variant.name for variant in variants]
        listed: dict[str, list[Any]] = {"datasets": datasets, "classifiers": classifiers, "strategies": strategies}
        for key, values in {**listed, "budgets": self.budgets, "seeds": self.seeds}.items():
            value, times = Counter(str(value).lower() for value in values).most_common(1)[0]
            if times > 1:
                raise ValueError(f"{key}: {value!r} stands {times} times. Rename or remove all but one.")
        _among("baseline", [self.baseline_name()], strategies)
        for each in self.strategies + self.classifiers:
            _among(f"{each.name}.datasets", each.datasets or [], datasets)
        baseline = variants[strategies.index(self.baseline_name())].entry
        for entry in self.strategies:
            _among(f"{entry.name}.budgets", map(str, entry.budgets or []), [str(each) for each in self.budgets])
            if set(entry.budgets or self.budgets) - set(baseline.budgets or self.budgets):
                raise ValueError(f"baseline: {baseline.name!r} must run at every budget that {entry.name!r} does.")
        entries = [entry.name for entry in self.strategies]
        for classifier in self.classifiers:
            _among(f"{classifier.name}.strategies", classifier.strategies or [], entries + strategies)
            for dataset in datasets:
                names = [variant.name for variant in variants if variant.runs(dataset, classifier)]
                if len(names) > 1 and self.baseline_name() not in names:
                    raise ValueError(
                        f"baseline: {self.baseline_name()!r} does not run with {classifier.name} on {dataset}, "
                        f"so {names[0]!r} has nothing to be tested against. Add it there."
                    )
        for variant in variants:
            if not any(variant.runs(dataset, classifier) for dataset in datasets for classifier in self.classifiers):
                raise ValueError(f"strategies: no classifier runs {variant.name!r}. List it under one, or take it out.")
        for published in self.published:
            _among("published.dataset", filter(None, [published.dataset]), datasets)
        return self


def _among(key: str, given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"{key}: {name!r} is not in this study. {suggest(name, known)}")


def load_study(settings: Mapping[str, Any]) -> Study:
    """The study that a parsed file describes."""
    try:
        return checked(Study, settings)
    except LongstoryError as error:
        raise LongstoryError(f"In the study file, {error}") from None
