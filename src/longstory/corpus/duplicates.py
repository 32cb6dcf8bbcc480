"""Which documents are copies, or near copies, of each other."""

import hashlib
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import compress

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from longstory.batching import batches
from longstory.characters import UNSPACED, code_points, matching

END = 8  # words
SHINGLE = 5
HASHES = 256
# With 256 hashes, a Jaccard similarity of 0.8 is estimated four standard errors above this.
SIMILAR = 0.7
BATCH_CHARACTERS = 2**17
BASE = 0x9E3779B97F4A7C15
MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | 1
GAP, LETTER, SIGN = 0, 1, 2


def copies(texts: Collection[str]) -> np.ndarray:
    """A number for each text, shared by texts that differ in white space at most."""
    # Only texts that begin and end alike are read in full.
    keys = np.array([_digest(text.split(None, END)[:END] + text.rsplit(None, END)[-END:]) for text in texts], object)
    alike = pd.Index(keys, object).duplicated(keep=False)
    keys[alike] = [b"whole" + _digest(text.split()) for text in compress(texts, alike)]
    return pd.factorize(keys)[0]


def _digest(words: list[str]) -> bytes:
    return hashlib.sha256(unicodedata.normalize("NFC", " ".join(words)).encode()).digest()[:16]


def near_copies(texts: pd.Series | list[str]) -> np.ndarray:
    """A number for each text, shared by chains of texts with most of their word 5-grams in common.

    Case and punctuation are ignored. In scripts without spaces a character counts as a word.
    """
    signatures = np.concatenate([np.empty((0, HASHES), np.uint16), *map(_signatures, _batches(texts))])
    rows = clusters = np.arange(len(signatures))
    # Texts that agree on a band of four hashes are candidates. Each meets its bucket's first alone,
    # which keeps the time linear however many texts share boilerplate.
    for band in range(HASHES // 4):
        keys = np.ascontiguousarray(signatures[:, band :: HASHES // 4]).view(np.uint64).ravel()
        firsts = _firsts(keys)
        candidates = rows[clusters != clusters[firsts]]
        links = rows.copy()
        for start in range(0, len(candidates), 4096):
            some = candidates[start : start + 4096]
            some = some[(signatures[some] == signatures[firsts[some]]).mean(axis=1) >= SIMILAR]
            links[some] = firsts[some]
        if (links != rows).any():
            clusters = _components(_firsts(clusters), links)
    return clusters


def unite(clusters: np.ndarray, groups: pd.Series) -> np.ndarray:
    """A number for each document, shared by all that a cluster or a group connects. "" is no group."""
    by_group = np.where(groups == "", np.arange(len(groups)), _firsts(groups))
    return _components(_firsts(clusters), by_group)


def _firsts(keys: np.ndarray | pd.Series) -> np.ndarray:
    """For each row, the first row with its key."""
    codes = pd.factorize(keys)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def _components(*links: np.ndarray) -> np.ndarray:
    n = len(links[0])
    edges = np.tile(np.arange(n), len(links)), np.concatenate(links)
    graph = coo_array((np.ones(n * len(links), bool), edges), shape=(n, n))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _batches(texts: pd.Series | list[str]) -> Iterator[list[str]]:
    for batch in batches(texts, BATCH_CHARACTERS, overhead=HASHES):
        yield [unicodedata.normalize("NFKC", text).lower() + " " for text in texts[batch]]


def _signatures(texts: list[str]) -> np.ndarray:
    """MinHash: two texts agree in a column as often as their Jaccard similarity."""
    shingles, starts = _shingles(texts)
    least = np.column_stack([np.minimum.reduceat(shingles * multiplier, starts) for multiplier in MULTIPLIERS])
    # A minimum's top bits are mostly zero, so they are stirred before 16 are kept.
    return (least * MULTIPLIERS >> 16).astype(np.uint16)


def _shingles(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hash of every run of SHINGLE words, and where each text's hashes start. A shorter text is one run."""
    points = code_points("".join(texts))
    kinds = _kinds().take(points)
    begins = kinds == SIGN
    begins[1:] |= (kinds[1:] == LETTER) & (kinds[:-1] != LETTER)
    begins[0] = kinds[0] != GAP
    kept = np.flatnonzero(kinds != GAP)
    starts = np.flatnonzero(begins[kept])
    ends = np.searchsorted(kept[starts], np.cumsum([len(text) for text in texts]))
    words = np.diff(ends, prepend=0)
    runs = np.maximum(words - SHINGLE + 1, 1)
    owners = np.repeat(np.arange(len(texts)), runs)
    first = np.arange(runs.sum()) + (ends - words - np.cumsum(runs) + runs)[owners]
    starts = np.append(starts, len(kept))
    start, end = starts[first], starts[np.minimum(first + SHINGLE, ends[owners])]
    # A polynomial hash modulo 2**64: any stretch is a difference of prefix sums, shifted back to its start.
    powers, inverses = _powers(max(len(kept), 2 * BATCH_CHARACTERS).bit_length())
    sums = np.zeros(len(kept) + 1, np.uint64)
    np.cumsum(points[kept] * powers[: len(kept)], out=sums[1:])
    hashes = pd.util.hash_array((sums[end] - sums[start]) * inverses[start])
    return hashes.astype(np.uint32), np.cumsum(runs) - runs


@lru_cache(maxsize=2)
def _powers(bits: int) -> np.ndarray:
    bases = np.array([[BASE], [pow(BASE, -1, 2**64)]], np.uint64)
    return np.cumprod(np.broadcast_to(bases, (2, 2**bits)), axis=1)


@cache
def _kinds() -> np.ndarray:
    """For each code point, whether it parts words, continues one, or is a word by itself."""
    signs, letters = matching(UNSPACED) | matching(r"\p{So}"), matching(r"[\p{L}\p{M}\p{N}]")
    return np.select([signs, letters], [SIGN, LETTER], GAP).astype(np.uint8)


def groups_of(corpus: pd.DataFrame, clusters: np.ndarray | None = None) -> np.ndarray:
    """A number for each document, shared by all that must stay together: its group and its near copies."""
    clusters = near_copies(corpus["text"]) if clusters is None else clusters
    return unite(clusters, corpus["group"]) if "group" in corpus else clusters
