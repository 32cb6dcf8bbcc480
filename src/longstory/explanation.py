"""The passages that decided an answer, as spans of the original text."""

from collections.abc import Callable
from itertools import chain, pairwise
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from longstory.characters import sentence_edges
from longstory.shorten.document import Shortened

MOST, LEAST_SHARE = 5, 0.1  # how many passages, and how much of the first one's weight the last has
BLOCKS, PARTS = 12, 4  # removal tries so many blocks of a text, and then the parts of the weightiest


class Passage(TypedDict):
    start: int
    end: int
    weight: float
    """What it adds to the log-odds of the answer."""


def contrast_of(probabilities: NDArray[np.floating], answer: int) -> NDArray[np.float64]:
    """How the answer's log-odds move with each class's logit."""
    own = np.arange(len(probabilities)) == answer
    others = np.where(own, 0, probabilities + 1e-12)
    return own - others / (others.sum() or 1)


def by_sway(source: str, kept: Shortened, sway: Any) -> list[Passage] | None:
    """From a classifier's own account of each character, unless it has none or read a text of the strategy's own."""
    if sway is None or kept.spans is None:
        return None
    origins = np.concatenate([np.empty(0, int), *(np.arange(start, end + 1) for start, end in kept.spans)])[:-1]
    weights, edges = sway[1] + np.bincount(origins, sway[0], len(source) + 1)[:-1], sentence_edges(source)
    return _weightiest(source, np.column_stack([edges[:-1], edges[1:]]), np.add.reduceat(weights, edges[:-1]))


def by_removal(source: str, probability: Callable[[list[str]], NDArray[np.float64]]) -> list[Passage]:
    """By how far the answer's `probability` falls without each: first of long blocks, then of the best one's parts."""
    edges, falls = sentence_edges(source), dict[tuple[int, int], float]()

    def split(block: tuple[int, int], parts: int) -> list[tuple[int, int]]:
        ends = np.unique(np.linspace(*block, parts + 1).round().astype(int)).tolist()
        return list(pairwise(ends))

    fresh = split((0, len(edges) - 1), BLOCKS)
    while fresh:
        found = probability([source, *(f"{source[: edges[first]]} {source[edges[last] :]}" for first, last in fresh)])
        odds = np.log(found.clip(min=1e-12) / (1 - found).clip(min=1e-12))
        falls |= dict(zip(fresh, np.nan_to_num(odds[0] - odds[1:], nan=odds[0]), strict=True))
        long = [block for block in sorted(falls, key=falls.__getitem__)[-MOST:] if block[1] - block[0] > 1]
        long = [block for block in long if falls.pop(block) > 0]
        fresh = list(chain.from_iterable(split(block, PARTS) for block in long))
    return _weightiest(source, np.array([edges[[*block]] for block in falls]), np.array(list(falls.values())))


def _weightiest(source: str, spans: NDArray[np.intp], weights: NDArray[np.float64]) -> list[Passage]:
    passages = []
    for place in np.argsort(-weights, kind="stable")[:MOST]:
        (start, end), weight = spans[place].tolist(), round(float(weights[place]), 4)
        if weight > max(LEAST_SHARE * weights.max(), 0) and (own := source[start:end].strip()):
            passages.append(Passage(start=(start := source.index(own, start)), end=start + len(own), weight=weight))
    return passages


def quoted(source: str, passages: list[Passage], around: int = 120) -> list[tuple[str, bool]]:
    """The passages amid a little of their text, as stretches that are plain and marked by turns."""
    edges = [0, *sorted(edge for passage in passages for edge in (passage["start"], passage["end"])), len(source)]
    pieces = []
    for turn, text in enumerate(source[start:end] for start, end in pairwise(edges)):
        if not turn % 2 and len(text) > 2 * around:
            before = text[:around].rpartition(" ")[0] * (turn > 0 or not passages)
            text = f"{before} … {text[-around:].partition(' ')[2] * (turn < len(edges) - 2)}"
        pieces.append((text, bool(turn % 2)))
    return pieces
