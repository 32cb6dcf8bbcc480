"""Summaries written by a sequence-to-sequence model."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, NonNegativeInt, PositiveInt

from longstory.hardware import best_precision
from longstory.neural.settings import Generation
from longstory.shorten.ruler import Measured
from longstory.shorten.summary import WrittenSummary
from longstory.study.base import checked
lazy from longstory.neural.checkpoint import Checkpoint
lazy from longstory.neural.generate import Summarizer


def _converted(given: dict[str, Any]) -> dict[str, Any]:
    settings = checked(Generation, given)
    return {key: getattr(settings, key) for key in given}


@dataclass(kw_only=True, repr=False, eq=False)
class Abstractive(WrittenSummary):
    """Puts a generated summary in the document's place."""

    model: str = "google-t5/t5-small"
    """The summarizer: BERT2BERT, T5, BART or any other sequence-to-sequence model."""
    revision: str | None = None
    """Its branch, tag or commit on the hub."""
    generation: Annotated[dict[str, Any], AfterValidator(_converted)] | None = None
    """Beam and sampling settings, by transformers' names. The rest are the model's own."""
    prefix: str | None = None
    """What stands before each document. By default the model's own, such as T5's `summarize: `."""
    overflow: Literal["head", "head_tail", "chunks"] = "head"
    """What the summarizer reads of a document longer than its input."""
    input_tokens: PositiveInt | None = None
    """The summarizer's input length, if less than its limit."""
    seed: NonNegativeInt = 0
    """With the document itself, this decides a sampled summary."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """`auto` is the study's, but fp32 for sampling: bf16's rounding would let a batch sway a draw."""

    def summarizing(self, automatic: str | None = None) -> dict[str, Any]:
        names = ("model", "revision", "generation", "prefix", "overflow", "input_tokens", "seed")
        automatic = "fp32" if self.generation and self.generation.get("do_sample") else automatic or best_precision()
        precision = automatic if self.precision == "auto" else self.precision
        return {name: getattr(self, name) for name in names} | {"precision": precision}

    def summarizer(self) -> Summarizer:
        return _load(json.dumps(self.summarizing()))

    def write(self, documents: list[Measured]) -> list[str]:
        texts = [document.text for document in documents if document.generated is None]
        fresh = iter(self.summarizer().summarize(texts).texts if texts else [])
        return [next(fresh) if document.generated is None else document.generated for document in documents]


@lru_cache(maxsize=1)  # so that transforming batch after batch, or a clone, loads the model once
def _load(parameters: str) -> Summarizer:
    options = json.loads(parameters)
    checkpoint = Checkpoint(options.pop("model"), options.pop("revision"))
    return Summarizer(checkpoint, **options)
