"""Texts as the token ids that a model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from longstory.batching import FOR_A_TOKENIZER, batches
from longstory.errors import LongstoryError
from longstory.neural.checkpoint import Checkpoint, special_tokens, token_limit

CHARACTERS_A_TOKEN = 8  # twice the usual, so that a text's opening nearly always fills the model


@dataclass(frozen=True, eq=False)
class Tokens:
    """Texts' ids end to end, special ones included. `cut` marks texts that the model's limit cut short."""

    ids: np.ndarray
    counts: np.ndarray
    cut: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[np.ndarray], cut: Sequence[bool]) -> Self:
        ids = np.concatenate([np.empty(0, np.int32), *rows], dtype=np.int32)
        return cls(ids, np.array([len(row) for row in rows], np.int64), np.array(cut, bool))

    @cached_property
    def starts(self) -> np.ndarray:
        return self.counts.cumsum() - self.counts

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, texts: np.ndarray | slice) -> Self:
        counts = self.counts[texts]
        shifts = self.starts[texts] - (counts.cumsum() - counts)
        return type(self)(self.ids[np.arange(counts.sum()) + shifts.repeat(counts)], counts, self.cut[texts])

    def longest_first(self) -> np.ndarray:
        return np.argsort(-self.counts, kind="stable")


class Tokenizer:
    """A checkpoint's tokenizer, held to its model's limit."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        config, self.stock = checkpoint.config(), checkpoint.tokenizer()
        self.before, self.after = (np.array(ids, np.int32) for ids in special_tokens(self.stock))
        if config.is_encoder_decoder or self.stock.pad_token_id is None or not len(self.before) + len(self.after):
            raise LongstoryError(
                f"The model {checkpoint.name!r} is made to write text, not to classify it.\n"
                "Choose an encoder, such as distilbert/distilbert-base-uncased."
            )
        self.limit = token_limit(config, self.stock)
        self.room = self.limit - len(self.before) - len(self.after)

    def truncate(self, texts: Sequence[str]) -> Tokens:
        """As much of each text's start as the model takes."""
        texts, rows, cut = list(texts), [], []
        openings = [self._opening(text) for text in texts]
        for text, opening, ids in zip(texts, openings, self._ids(openings), strict=True):
            if len(ids) <= self.room and len(opening) < len(text):
                [ids] = self._ids([text])
            rows.append(self._enclose(ids[: self.room]))
            cut.append(len(ids) > self.room)
        return Tokens.of(rows, cut)

    def chunk(self, texts: Sequence[str]) -> tuple[Tokens, np.ndarray]:
        """Whole texts in consecutive chunks, and how many each has. An empty text has one."""
        rows, chunks = [], []
        for ids in self._ids(list(texts)):
            starts = range(0, max(len(ids), 1), self.room)
            rows += [self._enclose(ids[start : start + self.room]) for start in starts]
            chunks.append(len(starts))
        return Tokens.of(rows, [False] * len(rows)), np.array(chunks, np.int64)

    def _opening(self, text: str) -> str:
        space = text.find(" ", CHARACTERS_A_TOKEN * self.room)
        return text if space < 0 else text[:space].rstrip()

    def _enclose(self, ids: np.ndarray) -> np.ndarray:
        return np.concatenate([self.before, ids, self.after])

    def _ids(self, texts: list[str]) -> Iterator[np.ndarray]:
        for batch in batches(texts, FOR_A_TOKENIZER):
            read = self.stock(
                texts[batch], add_special_tokens=False, return_attention_mask=False, return_token_type_ids=False
            )
            yield from (np.array(ids, np.int32) for ids in read.input_ids)
