"""Words and passages together: a frozen model reads passages, and its layers are blended with a model of words."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from longstory.classify.classifier import Classifier, Read, Sway
from longstory.classify.passages import Passages, Shelf, passages_of
from longstory.classify.vectors import Vectorizer
from longstory.learners.blend import Blend
from longstory.learners.examples import Examples, Probabilities, Rows
from longstory.learners.linear import Linear
from longstory.learners.ridge import ridge_on_vectors
from longstory.learners.stopping import Stopping
from longstory.learners.wording import View, Wording, fit_views, held_out_rows, sway_of_words
from longstory.progress import share_out

STAGES = (1, 2, 4, 8)  # how many passages have been read, each time that reading until sure may stop
LAST, FIRST = 1.0, 0.5  # what being at either end adds to a passage's promise, in standard deviations of evidence
PRICE_OF_A_LAYER = 1.5  # in summed log loss: a deeper layer must gain more than chance would
LOSSES = (1.0, 0.03, 0.015, 0.008, 0.004, 0.002, 0.0005)  # the points of the report's curve


@dataclass(frozen=True)
class Features:
    passages: Passages
    wording: Wording | None
    """Of the whole documents."""
    by_passage: Wording | None
    """Of all the passages on the shelf, where they are read by their promise."""

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, passages=self.passages[rows], wording=self.wording and self.wording[rows])


class Decided(NamedTuple):
    """Each has a row for each document."""

    probabilities: Probabilities
    tokens: NDArray[np.integer]
    seconds: NDArray[np.floating]
    stages: Rows


class MixClassifier(Classifier):
    """A stage has read so many passages, and has a head for each layer and a blend. A fixed strategy has one."""

    views_: list[View]
    stages_: list[tuple[int, list[Linear], Blend]]
    sources: Sequence[str] = ()

    @cached_property
    def vectorizer(self) -> Vectorizer:
        """An export stops its pass at the last layer that it needs."""
        recipe = self.context.recipe
        layers = recipe.layers[: len(self.stages_[-1][1])] if self.restored else recipe.layers
        return Vectorizer(
            self.context.card, replace(recipe, layers=layers), self.context.precision, self.context.stores
        )

    def read(self, texts: Sequence[str], sources: Sequence[str]) -> Read:
        started, settings = time.perf_counter(), self.settings
        pieces, counts, spared = passages_of(texts, settings.encoding())
        shelf = Shelf(pieces, len(self.vectorizer.recipe.layers), self.vectorizer.table)
        passages = Passages(shelf, np.arange(len(pieces)), counts)
        wording = self._wording(sources) if settings.words else None
        features = Features(passages, wording, Wording.of(shelf.texts, ["words"]) if self.context.until_sure else None)
        seconds = share_out(time.perf_counter() - started, passages.counts)
        if self.restored:  # a passage is encoded only once it is needed
            return Read(features, np.zeros(len(texts), int), spared, seconds)
        cut = spared | (2 * passages.total("cut") > passages.counts)
        self.device = ", ".join(sorted(shelf.devices))
        reach = f"up to {settings.most_passages} passages" if spared.any() else "whole text"
        return Read(features, passages.total("tokens"), cut, seconds + passages.total("seconds"), reach)

    def fit(self, examples: Examples, seed: int, workdir: Path | None = None) -> None:
        self.fit_with_held_out(examples, seed)

    def fit_with_held_out(
        self, examples: Examples, seed: int, workdir: Path | None = None
    ) -> tuple[Rows, Probabilities]:
        features, held, layers = examples.features, held_out_rows(examples), self.context.recipe.layers
        self.views_, words = fit_views(features.wording, examples) if features.wording else ([], [])
        self.prior_ = np.bincount(examples.labels, examples.weights) / examples.weights.sum()

        def stage(passages: Passages, depths: Sequence[int]) -> tuple[list[Linear], Blend, Any]:
            """At the best of these depths, with the held-out logits."""
            fitted = [ridge_on_vectors(passages.mean(layer), examples, held) for layer in range(max(depths))]
            scores = {depth: [*words, *(each for _, each in fitted[:depth])] for depth in depths}
            blends = {depth: Blend.fit(scores[depth], examples, held) for depth in depths}
            depth = min(blends, key=lambda depth: blends[depth].loss + PRICE_OF_A_LAYER * depth)
            return [head for head, _ in fitted[:depth]], blends[depth], blends[depth].logits(scores[depth])

        heads, blend, logits = stage(features.passages, range(not words, len(layers) + 1))
        self.stages_ = [(self.settings.most_passages if heads else 0, heads, blend)]
        self.chosen = {"layers": list(layers[: len(heads)]), "weights": blend.weights.round(2).tolist()}
        self.stopping_, self.level_ = None, 0.0
        if self.context.until_sure and heads and examples.classes > 1:
            self.usual_evidence_ = float(self._evidence(features).std()) or 1.0
            ordered = self._ordered(features)
            counts = [0, *(count for count in STAGES if count < np.quantile(ordered.counts, 0.9))]
            earlier = [stage(ordered.first(count), [len(heads) if count else 0]) for count in counts]
            self.stages_[:0] = [(count, heads, blend) for count, (heads, blend, _) in zip(counts, earlier, strict=True)]
            tokens = [ordered[held].first(count).total("tokens") for count, *_ in self.stages_[1:]]
            staged = np.array([*(each for *_, each in earlier), logits])
            self.stopping_ = Stopping.fit(staged, np.array([np.zeros(len(held)), *tokens]), examples.weights[held])
            self.level_ = self.stopping_.level(**self.context.until_sure)
            logits = staged[self.stopping_.stages(staged, self.level_), np.arange(len(held))]
        return held, softmax(logits, axis=1)

    def predict_proba(self, features: Features) -> Probabilities:
        return self._decide(features, self.level_).probabilities

    def spent(self, read: Read, rows: Rows) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
        """A study encodes every passage through every layer, so its times are scaled to the layers in use."""
        features, layers, heads = read.features[rows], self.context.recipe.layers, self.stages_[-1][1]
        _, tokens, seconds, _ = self._decide(features, self.level_)
        if not self.restored:
            seconds = seconds * layers[len(heads) - 1] / layers[-1] - features.passages.total("seconds")
        return tokens, read.seconds[rows] + seconds

    def at_other_budgets(self, features: Features) -> list[tuple[Probabilities, NDArray[np.integer]]]:
        levels = [self.stopping_.level(loss) if self.stopping_ else 0 for loss in LOSSES]
        return [self._decide(features, level)[:2] for level in [*levels, np.inf] if self.context.until_sure]

    def sway(self, features: Features, text: str, source: str, contrast: NDArray[np.float64]) -> Sway:
        count, heads, blend = self.stages_[self._decide(features, self.level_).stages[0]]
        read, sway, start = self._in_reading_order(features).first(count), np.zeros(len(text)), 0
        each = Passages(read.shelf, read.numbers, np.ones(len(read.numbers), np.intp))
        votes = [(head.scores(each.mean(layer)) - self.prior_) @ contrast for layer, head in enumerate(heads)]
        shares = dict(zip(read.numbers, blend.weights[len(self.views_) :] @ votes if heads else [], strict=True))
        for number in features.passages.numbers:
            start = text.find(piece := read.shelf.texts[number], start)
            sway[start : (start := start + len(piece))] = shares.get(number, 0) / max(len(shares) * len(piece), 1)
        return sway, sway_of_words(self.views_, blend.weights, source, contrast)

    def restore(self, folder: Path) -> None:
        super().restore(folder)
        if self.stages_[-1][1]:  # the first document that needs the model must not wait for it
            self.vectorizer.table([""])

    def save(self, folder: Path, classes: list[str]) -> None:
        super().save(folder, classes)
        if self.stages_[-1][1]:
            self.vectorizer.save(folder / "model")

    def _wording(self, sources: Sequence[str]) -> Wording:
        if self.restored:
            return Wording.of(sources, [view.name for view in self.views_])
        if sources is not self.sources:  # every fold has the same
            self.sources, self.wording = sources, Wording.of(sources)
        return self.wording

    def _evidence(self, features: Features) -> NDArray[np.float64]:
        assert features.by_passage
        return self.views_[0].evidence(features.by_passage[features.passages.numbers])

    def _ordered(self, features: Features) -> Passages:
        passages = features.passages
        ends = LAST * (passages.places == passages.counts.repeat(passages.counts) - 1) + FIRST * (passages.places == 0)
        return passages.by(self._evidence(features) / self.usual_evidence_ + ends)

    def _in_reading_order(self, features: Features) -> Passages:
        return self._ordered(features) if self.stopping_ else features.passages

    def _decide(self, features: Features, level: float) -> Decided:
        words = [view.scores(features.wording) for view in self.views_ if features.wording]
        passages, rows = self._in_reading_order(features), np.arange(len(features.passages.counts))
        logits, seconds = np.zeros((len(rows), len(self.prior_))), np.zeros(len(rows))
        tokens, stages = np.zeros_like(rows), np.zeros_like(rows)
        for number, (count, heads, blend) in enumerate(self.stages_):
            some, stages[rows] = passages[rows].first(count), number
            scores = [head.scores(some.mean(layer)) for layer, head in enumerate(heads)]
            logits[rows] = blend.logits([*(each[rows] for each in words), *scores])
            if count:
                tokens[rows], seconds[rows] = some.total("tokens"), some.total("seconds")
            if self.stopping_ and number < len(self.stages_) - 1:
                rows = rows[~self.stopping_.settled(number, logits[rows], level)]
            if not len(rows):
                break
        return Decided(softmax(logits, axis=1), tokens, seconds, stages)
