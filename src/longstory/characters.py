"""Words and terms of a text, found with array operations on its code points."""

from functools import cache
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray
lazy from sentencex import get_sentence_boundaries

Spans = NDArray[np.int32]
"""Rows of (start, end), counted in characters."""

SPACE = r"[\s\x1c-\x1f]"  # what str.split() splits on
LETTER = r"\w"  # unlike re's, it includes the combining marks of Devanagari and its kin
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _as_text(codes: NDArray[np.uint32]) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def matching(pattern: str) -> NDArray[np.bool_]:
    """For every code point, whether it is in a character class."""
    table = np.zeros(0x110000, bool)
    for run in regex.finditer(pattern + "+", _as_text(np.arange(len(table), dtype=np.uint32))):
        table[run.start() : run.end()] = True
    return table


def runs(mask: NDArray[np.bool_]) -> Spans:
    """The stretches where a mask is true."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).astype(np.int32).reshape(-1, 2)


def word_spans(text: str) -> Spans:
    """The runs of non-space characters."""
    return runs(~matching(SPACE).take(code_points(text)))


def sentence_starts(text: str) -> list[int]:
    return [found["start_index"] for found in get_sentence_boundaries("en", text)]


def sentence_edges(text: str) -> NDArray[np.intp]:
    """From 0 to the text's end. A sentence of over 300 characters, or a sixth of the text, is cut at spaces."""
    edges, longest = np.unique([0, *sentence_starts(text), len(text)]).tolist(), min(max(len(text) // 6, 24), 300)
    even = [np.linspace(start, end, 1 - (start - end) // longest)[1:-1] for start, end in pairwise(edges)]
    cuts = [max(text.find(" ", at, at + longest // 4), at) for own in even for at in map(int, own)]
    return np.unique([*edges, *cuts])


def terms(text: str) -> tuple[list[str], NDArray[np.intp]]:
    """The lower-cased runs of letters and digits, and where each starts.

    In a script without spaces, each character is a term.
    """
    codes = code_points(text)
    letter = matching(LETTER).take(codes)
    spaced = np.where(letter, codes, np.uint32(32))
    starts = letter.copy()
    starts[1:] &= ~letter[:-1]
    if not text.isascii() and (alone := matching(UNSPACED).take(codes)).any():
        alone[1:] |= alone[:-1].copy()
        starts |= alone & letter
        spaced = np.insert(spaced, np.flatnonzero(starts), 32)
    return _as_text(spaced).lower().split(), np.flatnonzero(starts)
