"""Measuring texts in words or in a model's tokens, and finding where they may be cut."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from longstory.characters import UNSPACED, Spans, code_points, matching, word_spans
from longstory.errors import LongstoryError
from longstory.shorten.counting import token_counter
from longstory.shorten.document import Document, as_spans

Unit = Literal["words", "tokens"]

LONGEST_WORD = 48  # in tokens; a longer run of characters is data, and may be cut between tokens


@dataclass(eq=False)
class Shelf:
    """Texts that were measured together."""

    texts: list[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Measured(Document):
    """A document as a row of words, each with its cost against a budget."""

    ruler: Ruler
    length: int
    token_ends: NDArray[np.int32] | None = field(repr=False)
    shelf: Shelf = field(repr=False)
    row: int
    passages: dict[int, NDArray[np.int32]] = field(default_factory=dict, init=False, repr=False)
    """The edges of its sentences, by their longest length, kept for the next fold."""

    @cached_property
    def words(self) -> Spans:
        """The pieces that a strategy may keep or leave."""
        words = word_spans(self.text) if self.word_spans is None else self.word_spans
        return words if self.token_ends is None else _split_unspaced(self.text, words, self.token_ends)

    def forget_words(self) -> None:
        """They take more memory than the text does, and are quickly found again."""
        vars(self).pop("words", None)

    @property
    def before(self) -> NDArray[np.intp]:
        """The cost of all that comes before each word, and last of the whole."""
        if self.token_ends is None:
            return np.arange(len(self.words) + 1)
        return np.concatenate([[0], np.searchsorted(self.token_ends, self.words[:, 1], "right")])


class Ruler:
    """Counts words, or the tokens of `tokenizer`: a hub name, a model's folder or a tokenizer.json."""

    def __init__(self, unit: Unit, tokenizer: str | None) -> None:
        if unit == "tokens" and tokenizer is None:
            raise LongstoryError("To count tokens, name the model whose tokenizer to use; or count words.")
        self.tokens = token_counter(tokenizer) if unit == "tokens" and tokenizer else None

    def count(self, texts: Sequence[str]) -> list[int]:
        """The lengths of plain texts."""
        return self.tokens.count(texts) if self.tokens else [len(text.split()) for text in texts]

    def within(self, document: Measured, spans: Spans) -> int | None:
        """The length of the text that the spans make, where that is known without counting it afresh."""
        if self.tokens and document.token_ends is not None:
            return self.tokens.within(document.text, document.token_ends, spans)
        if document.word_spans is None:
            return None
        first = np.searchsorted(document.words[:, 1], spans[:, 0], "right")
        return int((np.searchsorted(document.words[:, 0], spans[:, 1]) - first).sum())

    def measure(self, documents: Sequence[Document]) -> list[Measured]:
        """The documents with their lengths. Those measured before are passed through."""
        fresh = [d for d in documents if not (isinstance(d, Measured) and d.ruler.tokens is self.tokens)]
        ends = self.tokens.ends([d.text for d in fresh]) if self.tokens else [None] * len(fresh)
        measured: dict[Any, Any] = dict(zip(fresh, self.attach(fresh, ends), strict=True))
        return [measured.get(document, document) for document in documents]

    def attach(self, documents: Sequence[Document], token_ends: Iterable[NDArray[np.int32] | None]) -> list[Measured]:
        """Documents with the tokens found for them; or with none, to count their words."""
        shelf, measured = Shelf([document.text for document in documents]), []
        for row, (document, ends) in enumerate(zip(documents, token_ends, strict=True)):
            given = {name: getattr(document, name) for name in Document.__annotations__}
            units = next((each for each in (ends, document.word_spans) if each is not None), None)
            length = len(document.text.split() if units is None else units)
            measured.append(Measured(**given, ruler=self, length=length, token_ends=ends, shelf=shelf, row=row))
        return measured


def _split_unspaced(text: str, words: Spans, token_ends: NDArray[np.int32]) -> Spans:
    """Let cuts fall between tokens in scripts without spaces, and in runs too long to be words."""
    if not len(words) or (text.isascii() and (words[:, 1] - words[:, 0]).max() < LONGEST_WORD):
        return words
    owner = np.searchsorted(words[:, 1], token_ends).clip(max=len(words) - 1)
    inside = (words[owner, 0] < token_ends) & (token_ends < words[owner, 1])
    allowed = np.bincount(owner)[owner] > LONGEST_WORD
    if not text.isascii():
        unspaced = matching(UNSPACED).take(code_points(text + " "))
        allowed |= unspaced[token_ends - 1] | unspaced[token_ends]
    cuts = np.unique(token_ends[inside & allowed])
    return as_spans(np.sort(np.concatenate([words.ravel(), cuts, cuts]))) if len(cuts) else words
