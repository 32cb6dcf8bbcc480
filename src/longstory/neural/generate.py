"""Summaries from any sequence-to-sequence model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from math import ceil
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from longstory.errors import LongstoryError
from longstory.neural.checkpoint import Checkpoint, special_tokens, token_limit
from longstory.neural.decoder import shares_beams
from longstory.neural.device import Precision, attention_for_any_shape, choose_device, dtype_of
from longstory.neural.onednn import pack_linears
from longstory.neural.search import search
from longstory.neural.seq2seq import load_seq2seq, settle

Overflow = Literal["head", "head_tail", "chunks"]

LEAST_BATCH_BYTES = 2**28


@dataclass(frozen=True)
class Summaries:
    """In input order. `overflowed` marks the documents that were longer than the summarizer's input."""

    texts: list[str]
    overflowed: NDArray[np.bool_]


class Reader:
    """Turns a document into the one or more inputs that the summarizer reads."""

    def __init__(
        self, config: Any, tokenizer: Any, prefix: str | None, overflow: Overflow, input_tokens: int | None
    ) -> None:
        if prefix is None:
            tasks = getattr(config, "task_specific_params", None) or {}
            prefix = tasks.get("summarization", {}).get("prefix") or ""
        self.tokenizer, self.prefix, self.overflow = tokenizer, prefix, overflow
        self.prefix_tokens = len(self._tokens(prefix.rstrip()))
        self.opening, self.closing = special_tokens(tokenizer)

        limit = token_limit(config, tokenizer)
        if input_tokens is not None and input_tokens > limit:
            raise LongstoryError(
                f"The model {config.name_or_path!r} reads at most {limit} tokens, not {input_tokens}.\n"
                "Lower `input_tokens`, or leave it out."
            )
        fixed = len(self.opening) + self.prefix_tokens + len(self.closing)
        self.room = (limit if input_tokens is None else input_tokens) - fixed
        if self.room < 1:
            raise LongstoryError(
                f"The prefix and the special tokens take {fixed} tokens and leave none for the document.\n"
                "Raise `input_tokens`, or shorten `prefix`."
            )

    def _tokens(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def read(self, text: str) -> tuple[list[list[int]], bool]:
        """The inputs, of which a blank document has none, and whether the document overflowed."""
        tokens = self._tokens(self.prefix + text)
        prefix, body = tokens[: self.prefix_tokens], tokens[self.prefix_tokens :]
        parts = self._cut(body) if text.strip() else []
        return [self.opening + prefix + part + self.closing for part in parts], len(body) > self.room

    def _cut(self, body: list[int]) -> list[list[int]]:
        if len(body) <= self.room or self.overflow == "head":
            return [body[: self.room]]
        if self.overflow == "head_tail":
            tail = self.room // 2
            return [body[: self.room - tail] + body[len(body) - tail :]]
        # Equal chunks: a short last one would get a full-length summary of next to nothing.
        count = ceil(len(body) / self.room)
        return [body[a:b] for a, b in pairwise(len(body) * i // count for i in range(count + 1))]


class Summarizer:
    """Summarizes documents. `generation` holds transformers' settings; the checkpoint supplies the rest.

    `prefix` goes before each input, and is by default the checkpoint's own for summarization.
    `input_tokens` lowers the model's input limit, and counts the prefix and the special tokens.
    A longer document is read by its `head`, by its `head_tail`, or in `chunks` whose summaries are joined.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        generation: Mapping[str, Any] | None,
        *,
        precision: Precision,
        seed: int = 0,
        prefix: str | None = None,
        overflow: Overflow = "head",
        input_tokens: int | None = None,
    ) -> None:
        self.model = load_seq2seq(checkpoint, dtype_of(precision)).to(choose_device())
        self.tokenizer = checkpoint.tokenizer()
        self.settings = settle(generation or {}, self.model, self.tokenizer)
        self.reader = Reader(self.model.config, self.tokenizer, prefix, overflow, input_tokens)
        self.seed = seed
        self.batch_bytes = _batch_bytes(self.model)
        if shares_beams(self.model):
            pack_linears(self.model)

    def summarize(self, texts: Sequence[str]) -> Summaries:
        documents = [self.reader.read(text) for text in texts]
        generated = self.generate([ids for inputs, _ in documents for ids in inputs])
        parts = (self.tokenizer.decode(ids, skip_special_tokens=True).strip() for ids in generated)
        return Summaries(
            texts=[" ".join(filter(None, islice(parts, len(inputs)))) for inputs, _ in documents],
            overflowed=np.array([overflowed for _, overflowed in documents], dtype=bool),
        )

    def generate(self, inputs: Sequence[list[int]]) -> list[list[int]]:
        """The tokens generated for each tokenized input, with the end token and without the start token."""
        generated: dict[int, list[int]] = {}
        waiting = sorted(range(len(inputs)), key=lambda i: -len(inputs[i]))
        while waiting:
            most = max(1, self.batch_bytes // (needs := self._bytes_for(len(inputs[waiting[0]]))))
            batch = waiting[: ceil(len(waiting) / ceil(len(waiting) / most))]  # even batches, of like lengths
            try:
                with attention_for_any_shape():
                    found = search(self.model, [inputs[i] for i in batch], self.settings, self.seed)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise LongstoryError(
                        "The GPU's memory cannot hold one document's beams. Lower `num_beams` or `input_tokens`."
                    ) from None
                self.batch_bytes = len(batch) * needs // 2
                continue
            generated.update(zip(batch, found, strict=True))
            waiting = waiting[len(batch) :]
        return [generated[i] for i in range(len(inputs))]

    def _bytes_for(self, length: int) -> int:
        """Of the caches and scores of one input."""
        model, beams = self.model, self.settings.num_beams
        decoder = model.config.get_text_config(decoder=True)
        token_bytes = 2 * decoder.num_hidden_layers * decoder.hidden_size * model.dtype.itemsize
        beam_bytes = self.settings.max_length * token_bytes + 16 * decoder.vocab_size
        return (1 if shares_beams(model) else beams) * length * token_bytes + beams * beam_bytes


def _batch_bytes(model: Any) -> int:
    if model.device.type == "cuda":
        return torch.cuda.get_device_properties(model.device).total_memory // 4
    # A batch spreads the cost of reading the weights, so it gains little once it outweighs them.
    return max(2 * model.get_memory_footprint(), LEAST_BATCH_BYTES)


def check(checkpoint: Checkpoint, generation: Mapping[str, Any] | None, input_tokens: int | None = None) -> Any:
    """The model; or LongstoryError, unless it is a whole summarizer that can take these lengths."""
    model, tokenizer = load_seq2seq(checkpoint, torch.float32), checkpoint.tokenizer()
    settle(generation or {}, model, tokenizer)
    Reader(model.config, tokenizer, None, "head", input_tokens)
    return model
