"""A corpus as counts of its terms."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from longstory.characters import UNSPACED, matching, terms


@dataclass(frozen=True)
class Bag:
    """One row a document, one column a term, in alphabetical order."""

    counts: sparse.csr_array
    vocabulary: NDArray[np.object_]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """What scikit-learn's CountVectorizer gives, for every script."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        rows = [np.fromiter(map(numbers.__getitem__, terms(text)[0]), np.int32) for text in texts]
        ends = np.cumsum([0, *map(len, rows)])
        ones = np.ones(ends[-1], np.int32)
        counts = sparse.csr_array((ones, np.concatenate(rows), ends), shape=(len(rows), len(numbers)))
        counts.sum_duplicates()
        alone = matching(UNSPACED)
        vocabulary = sorted(term for term in numbers if len(term) > 1 or alone[ord(term)])
        counts = counts[:, [numbers[term] for term in vocabulary]]
        counts.sort_indices()
        return cls(counts, np.array(vocabulary, object))

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        """The bag that these documents alone would give."""
        counts = self.counts[rows]
        present = np.flatnonzero(np.bincount(counts.indices, minlength=len(self.vocabulary)))
        return type(self)(counts[:, present], self.vocabulary[present])

    def save(self, path: Path) -> None:
        vocabulary = np.frombuffer(" ".join(self.vocabulary).encode(), np.uint8)
        arrays = {name: getattr(self.counts, name) for name in ("data", "indices", "indptr")}
        path.write_bytes(safetensors.numpy.save(arrays | {"vocabulary": vocabulary}))

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = safetensors.numpy.load_file(path)
        vocabulary = np.array(saved["vocabulary"].tobytes().decode().split(), object)
        shape = (len(saved["indptr"]) - 1, len(vocabulary))
        return cls(sparse.csr_array((saved["data"], saved["indices"], saved["indptr"]), shape=shape), vocabulary)

    def mutual_information(self, labels: NDArray[np.intp]) -> NDArray[np.float64]:
        """Between each term's count and the label, in nats, as `mutual_info_classif` gives it.

        With f(n) = n log n, N times it is the sum of f over the table of counts by class, less that over
        each margin, plus f(N). Documents without the term enter by subtraction, so all stays sparse.
        """
        cells = self.counts.tocoo()
        documents, width = cells.shape
        classes = np.bincount(labels)
        levels = int(cells.data.max(initial=0)) + 1

        def tally(within: NDArray[np.intp] | int, size: int) -> tuple[NDArray[np.intp], ...]:
            keys, number = np.unique(cells.col.astype(np.int64) * size + within, return_counts=True)
            return keys // size, keys % size, number

        def f(n: NDArray[np.intp] | int) -> NDArray[np.float64]:
            return xlogy(n, n)

        label = labels[cells.row]
        term, _, joint = tally(label * levels + cells.data, len(classes) * levels)
        total = np.bincount(term, f(joint), width).astype(float)
        term, of_class, present = tally(label, len(classes))
        total += np.bincount(term, f(classes[of_class] - present) - f(classes[of_class]), width)
        term, _, by_count = tally(cells.data, levels)
        total -= np.bincount(term, f(by_count), width) + f(documents - np.bincount(cells.col, minlength=width))
        return ((total + f(documents)) / documents).clip(min=0)
