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
lazy from scipy import sparse
lazy from scipy.special import xlogy

from longstory.batching import batches
from longstory.characters import UNSPACED, matching, terms

DOCUMENTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Bag:
    """One row a document, one column a term, in alphabetical order."""

    counts: sparse.csr_array
    vocabulary: NDArray[np.object_]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """What scikit-learn's CountVectorizer gives, for every script."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        parts, texts = [], list(texts)
        for batch in batches(texts):
            rows = [np.fromiter(map(numbers.__getitem__, terms(text)[0]), np.int32) for text in texts[batch]]
            ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
            part = sparse.csr_array((np.ones(ends[-1], np.int32), np.concatenate(rows), ends), (len(rows), 2**31 - 1))
            part.sum_duplicates()
            parts.append(part.copy())  # which frees the repeats' room
        alone = matching(UNSPACED)
        vocabulary = sorted(term for term in numbers if len(term) > 1 or alone[ord(term)])
        columns = np.array([numbers[term] for term in vocabulary], np.int32)
        for number, part in enumerate(parts):
            part.resize(part.shape[0], len(numbers))
            parts[number] = part[:, columns].sorted_indices()
        return cls(sparse.vstack(parts), np.array(vocabulary, object))

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        """The bag that these documents alone would give."""
        counts = self.counts[rows]
        present = np.zeros(len(self.vocabulary), bool)
        present[counts.indices] = True
        columns = (present.cumsum(dtype=np.int32) - 1)[counts.indices]
        shape = counts.shape[0], np.count_nonzero(present)
        return type(self)(sparse.csr_array((counts.data, columns, counts.indptr), shape), self.vocabulary[present])

    def presence(self, targets: sparse.csr_array) -> sparse.csr_array:
        """How many documents of each class hold each term."""
        held = sparse.csr_array(
            (np.ones_like(self.counts.data), self.counts.indices, self.counts.indptr), self.counts.shape
        )
        return targets.astype(np.int32).T.tocsr() @ held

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
        documents, width = self.counts.shape
        classes, levels = np.bincount(labels), int(self.counts.data.max(initial=0)) + 1
        # For each term, how many documents of each class hold it how many times.
        joint = sparse.csr_array((width, len(classes) * levels), dtype=np.int32)
        for start in range(0, documents, DOCUMENTS_AT_ONCE):
            cells = self.counts[start : start + DOCUMENTS_AT_ONCE].tocoo()
            within = labels[start + cells.row] * levels + cells.data
            joint += sparse.csr_array((np.ones_like(cells.data), (cells.col, within)), joint.shape)
        joint = joint.tocoo()
        by_class, by_count = (
            sparse.csr_array((joint.data, (joint.row, margin)), joint.shape).tocoo()
            for margin in np.divmod(joint.col, levels)
        )

        def f(n: NDArray[np.number] | int) -> NDArray[np.float64]:
            return xlogy(n, n)

        size = classes[by_class.col]
        total = np.bincount(joint.row, f(joint.data), width).astype(float)
        total += np.bincount(by_class.row, f(size - by_class.data) - f(size), width)
        total -= np.bincount(by_count.row, f(by_count.data), width) + f(documents - joint.sum(axis=1))
        return ((total + f(documents)) / documents).clip(min=0)
