"""Texts as the token ids that a model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from longstory.batching import FOR_A_TOKENIZER, batches
from longstory.errors import LongstoryError
from longstory.neural.checkpoint import Checkpoint, special_tokens, token_limit
from longstory.neural.recipe import Recipe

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
    """A checkpoint's tokenizer, held to the limit of its model and its recipe, with the recipe's prompt."""

    def __init__(self, checkpoint: Checkpoint, recipe: Recipe = Recipe()) -> None:  # noqa: B008 - it is frozen
        self.recipe = recipe
        config, self.stock = checkpoint.config(), checkpoint.tokenizer()
        self.before, self.after = (np.array(ids, np.int32) for ids in special_tokens(self.stock))
        if config.is_encoder_decoder or self.stock.pad_token_id is None or not len(self.before) + len(self.after):
            raise LongstoryError(
                f"The model {checkpoint.name!r} is made to write text, not to classify it.\n"
                "Choose an encoder, such as distilbert/distilbert-base-uncased."
            )
        most, prompt = token_limit(config, self.stock), self._plain_ids([recipe.prompt.rstrip()])[0]
        self.limit, self.prompted = min(most, recipe.limit or most), len(prompt)
        self.room = self.limit - len(self.before) - self.prompted - len(self.after)
        if self.room < 1:
            raise LongstoryError(
                f"{self.limit} tokens leave none for the text. Raise `max_tokens`, or shorten `prompt`."
            )

    def truncate(self, texts: Sequence[str]) -> Tokens:
        """As much of each text's start as the model takes."""
        texts, rows, cut = list(texts), [], []
        openings = [self._opening(text) for text in texts]
        for text, opening, ids in zip(texts, openings, self._ids(openings), strict=True):
            if len(ids) <= self.prompted + self.room and len(opening) < len(text):
                [ids] = self._ids([text])
            rows.append(self._enclose(ids, self.prompted))
            cut.append(len(ids) > self.prompted + self.room)
        return Tokens.of(rows, cut)

    def chunk(self, texts: Sequence[str]) -> tuple[Tokens, np.ndarray]:
        """Whole texts in consecutive chunks, and how many each has. An empty text has one."""
        rows, chunks = [], []
        for ids in self._ids(list(texts)):
            starts = range(self.prompted, max(len(ids), self.prompted + 1), self.room)
            rows += [self._enclose(ids, start) for start in starts]
            chunks.append(len(starts))
        return Tokens.of(rows, [False] * len(rows)), np.array(chunks, np.int64)

    def _opening(self, text: str) -> str:
        space = text.find(" ", CHARACTERS_A_TOKEN * self.room)
        return text if space < 0 else text[:space].rstrip()

    def _enclose(self, ids: np.ndarray, start: int) -> np.ndarray:
        return np.concatenate([self.before, ids[: self.prompted], ids[start : start + self.room], self.after])

    def _ids(self, texts: list[str]) -> Iterator[np.ndarray]:
        """Of each text behind the prompt, with which its first word is tokenized."""
        for batch in batches(texts, FOR_A_TOKENIZER):
            yield from self._plain_ids([self.recipe.prompt + text for text in texts[batch]])

    def _plain_ids(self, texts: list[str]) -> list[np.ndarray]:
        texts = [text.lower() for text in texts] if self.recipe.lower_case else texts
        read = self.stock(texts, add_special_tokens=False, return_attention_mask=False, return_token_type_ids=False)
        return [np.array(ids, np.int32) for ids in read.input_ids]
