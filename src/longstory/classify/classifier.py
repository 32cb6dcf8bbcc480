"""What every classifier is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from longstory.learners.examples import MOST_EXACT, Examples, Probabilities, Rows, inner_folds
from longstory.neural.recipe import Recipe
from longstory.state import restore_learned, save_learned

type Sway = tuple[NDArray[np.float64], NDArray[np.float64]]
"""How far each character of a shortened text, and each of its source, moves the answer."""


@dataclass(frozen=True)
class Context:
    """What a classifier needs beyond its own settings."""

    precision: Literal["fp32", "bf16"] = "fp32"
    metric: str = "mcc"
    card: dict[str, Any] = field(default_factory=dict)
    """What fetching its model found out, the name and pinned revision above all."""
    recipe: Recipe = field(default_factory=Recipe)
    stores: Path | None = None
    """Where vectors are kept from one use to the next."""
    until_sure: dict[str, Any] | None = None
    """The loss or the mean budget at which to stop reading, if the strategy leaves that to the classifier."""


@dataclass(frozen=True)
class Read:
    """Texts as a classifier sees them. Each field has a row for each text."""

    features: Any
    tokens: NDArray[np.integer]
    cut: NDArray[np.bool_]
    """Whether the model's own limit cut the text."""
    seconds: NDArray[np.floating]
    """What reading the text took, whether now or when it was cached."""
    reach: str | None = None
    """How much of a long text is read, where that is not simply its first tokens."""


class Classifier(ABC):
    """Reads texts once, without labels; then learns from any of their rows, and predicts any others.

    What `fit` learns goes into attributes whose names end in an underscore.
    """

    def __init__(self, settings: Any, context: Context) -> None:
        self.settings, self.context = settings, context
        self.device, self.restored = "cpu", False
        self.chosen: dict[str, Any] = {}
        """What the last fit chose, for the record."""

    @abstractmethod
    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        """`texts` are the shortened `sources`."""

    @abstractmethod
    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        """A long fit keeps its progress in `workdir`."""

    @abstractmethod
    def predict_proba(self, features: Any) -> Probabilities: ...

    def spent(self, read: Read, rows: Rows) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
        """The tokens that it reads to classify these texts, once fitted, and the seconds that reading them takes."""
        return read.tokens[rows], read.seconds[rows]

    def at_other_budgets(self, features: Any) -> list[tuple[Probabilities, NDArray[np.integer]]]:
        """Of one that reads until sure: its answers, and the tokens read, from the hastiest reading to the fullest."""
        return []

    def sway(self, features: Any, text: str, source: str, contrast: NDArray[np.float64]) -> Sway | None:
        """For one document, if that can be read off the model. `contrast` weighs each class's logit."""
        return None

    def fit_with_held_out(
        self, examples: Examples, seed: int, workdir: Path | None = None
    ) -> tuple[Rows, Probabilities]:
        """Fit, and give rows with probabilities from a model that did not train on them."""
        probabilities = np.zeros((len(examples.labels), examples.classes))
        folds = list(islice(inner_folds(examples.groups, 4), 4 if len(probabilities) <= MOST_EXACT else 1))
        for train, held in folds:
            dev = examples.dev[train] & ~examples.dev[train].all()
            given = (examples.features[train], examples.labels[train], dev, examples.groups[train])
            inner, classes = Examples.of(*given, examples.balanced)
            if len(classes) > 1:
                self.fit(inner, seed)
                probabilities[np.ix_(held, classes)] = self.predict_proba(examples.features[held])
        self.fit(examples, seed, workdir)
        held = np.sort(np.concatenate([held for _, held in folds]))
        return held, probabilities[held]

    def save(self, folder: Path, classes: list[str]) -> None:
        """Write all that `restore` needs."""
        save_learned(self, folder)

    def restore(self, folder: Path) -> None:
        restore_learned(self, folder)
        self.restored = True


def modules_of(settings: Any) -> list[str]:
    """Kinds are imported by name, so that only fine-tuning pays for torch, and each has its own code."""
    kinds = [settings.kind, "combined"] if getattr(settings, "with_tfidf", False) else [settings.kind]
    return [f"longstory.classify.{kind}" for kind in kinds]


def make_classifier(settings: Any, context: Context) -> Classifier:
    own, *wrappers = [
        resolve_name(f"{name}:{name.rpartition('.')[2].title()}Classifier") for name in modules_of(settings)
    ]
    classifier = own(settings, context)
    return wrappers[0](classifier) if wrappers else classifier
