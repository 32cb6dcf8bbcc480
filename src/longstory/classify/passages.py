"""A document as short passages, which cost a model less for each token than one long text does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from longstory.characters import sentence_starts
from longstory.learners.examples import Rows

AT_ONCE = 100_000  # passages, whose vectors are held several times over on their way to the shelf
BYTES_A_TOKEN = 4  # in UTF-8 this is near the truth in most scripts, so no tokenizer is needed


def passages_of(
    texts: Sequence[str], settings: dict[str, Any]
) -> tuple[list[str], NDArray[np.intp], NDArray[np.bool_]]:
    """All the texts' passages, how many each has, and whether it has more that are left out."""
    pieces, spared = zip(
        *(cut(text, settings["passage_tokens"], settings["most_passages"]) for text in texts), strict=True
    )
    return [piece for own in pieces for piece in own], np.array([*map(len, pieces)]), np.array(spared)


def cut(text: str, tokens: int, most: int) -> tuple[list[str], bool]:
    """Even pieces of about so many tokens, and whether any were left out: past `most`, an even spread is kept."""
    count = max(round(len(text.encode(errors="surrogatepass")) / (BYTES_A_TOKEN * tokens)), 1)
    kept, reach = np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist(), len(text) // count // 4
    sentences = np.array(sentence_starts(text) if count > 1 else [])

    def edge(number: int) -> int:
        """At a sentence's start if one is near, or else at a space."""
        at = len(text) * number // count
        if number in (0, count):
            return at
        if len(sentences) and abs((nearest := sentences[abs(sentences - at).argmin()]) - at) <= reach:
            return int(nearest)
        return max(text.find(" ", at, at + reach), at)

    return [text[edge(number) : edge(number + 1)].strip() for number in kept], count > most


class Shelf:
    """Passages, with the vectors of those that have been asked for."""

    def __init__(self, texts: list[str], layers: int, encode: Callable[[list[str]], pa.Table]) -> None:
        self.texts, self.layers, self.encode, self.vectors = texts, layers, encode, np.empty(0)
        self.tokens, self.seconds, self.cut = (
            np.zeros(len(texts), int),
            np.zeros(len(texts)),
            np.zeros(len(texts), bool),
        )
        self.devices: set[str] = set()

    def fetch(self, wanted: Rows) -> None:
        missing = wanted[self.tokens[wanted] == 0]
        for numbers in (missing[start : start + AT_ONCE] for start in range(0, len(missing), AT_ONCE)):
            table = self.encode([self.texts[number] for number in numbers.tolist()])
            vectors = table["vectors"].combine_chunks().flatten().to_numpy().reshape(len(numbers), self.layers, -1)
            if not self.vectors.size:
                self.vectors = np.zeros((self.layers, len(self.texts), vectors.shape[2]), vectors.dtype)
            self.vectors[:, numbers] = vectors.swapaxes(0, 1)
            for name in ("tokens", "seconds", "cut"):
                getattr(self, name)[numbers] = table[name].to_numpy()
            self.devices.update(table["device"].unique().to_pylist())


@dataclass(frozen=True)
class Passages:
    """Some documents' passages: their `numbers` on a shelf, one document after another, and how many each has."""

    shelf: Shelf
    numbers: Rows
    counts: NDArray[np.intp]

    @property
    def starts(self) -> Rows:
        return self.counts.cumsum() - self.counts

    @property
    def places(self) -> Rows:
        """Of each passage in its document."""
        return np.arange(len(self.numbers)) - self.starts.repeat(self.counts)

    def __getitem__(self, rows: Rows) -> Self:
        some = replace(self, numbers=np.empty(self.counts[rows].sum(), np.intp), counts=self.counts[rows])
        return replace(some, numbers=self.numbers[self.starts[rows].repeat(some.counts) + some.places])

    def by(self, promise: NDArray[np.floating]) -> Self:
        """Each document's in falling order of their promise."""
        return replace(
            self, numbers=self.numbers[np.lexsort((-promise, np.arange(len(self.counts)).repeat(self.counts)))]
        )

    def first(self, most: int) -> Self:
        return replace(self, numbers=self.numbers[self.places < most], counts=self.counts.clip(max=most))

    def total(self, name: str) -> NDArray[Any]:
        """Of each document's `tokens`, `seconds` or `cut`."""
        self.shelf.fetch(self.numbers)
        return np.add.reduceat(getattr(self.shelf, name)[self.numbers] * 1, self.starts)

    def mean(self, layer: int) -> NDArray[np.float32]:
        self.shelf.fetch(self.numbers)
        shares, ends = (1 / self.counts).astype(np.float32).repeat(self.counts), np.append(0, self.counts.cumsum())
        owners = sparse.csr_array((shares, np.arange(len(shares)), ends))
        return owners @ self.shelf.vectors[layer, self.numbers].astype(np.float32)
