"""A document, as it comes and as it leaves."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy import pandas as pd

from longstory.characters import Spans
from longstory.errors import LongstoryError


@dataclass(frozen=True, eq=False)
class Document:
    """A text, with whatever else its corpus knows of it."""

    text: str
    id: str | None = None
    word_spans: Spans | None = None
    """The corpus's own tokens, where its words are not simply runs of non-space characters."""
    extract: Spans | None = None
    summary: str | None = None
    generated: str | None = None
    """A summary generated ahead of time."""


@dataclass(frozen=True, eq=False, slots=True)
class Shortened:
    """What is left of a document: spans of its source, or a text of its own."""

    text: str
    spans: Spans | None
    length: int
    """In the strategy's unit."""


def as_spans(values: Any) -> Spans:
    """Spans from pairs, or from the flat list that a table holds."""
    return np.asarray(values, np.int32).reshape(-1, 2)


def join(text: str, spans: Spans) -> str:
    return " ".join([text[start:end] for start, end in spans.tolist()])


def documents_of(corpus: pd.DataFrame) -> list[Document]:
    """The rows of a corpus table."""
    columns = {name: corpus[name].tolist() for name in Document.__annotations__ if name in corpus}
    for name in columns.keys() & {"word_spans", "extract"}:
        columns[name] = [as_spans(flat) for flat in columns[name]]
    return [Document(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def as_documents(texts: Iterable[str | Document]) -> list[Document]:
    """Documents from a list, array or Series of texts."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise LongstoryError("Give a list or a single column of texts.")
    documents = [Document(text) if isinstance(text, str) else text for text in texts]
    for position, document in enumerate(documents):
        if not isinstance(document, Document):
            raise LongstoryError(f"Item {position} is {document!r:.40}, not a text. Fill it in or drop it.")
    return documents


def with_summaries(documents: Iterable[Document], summaries: Iterable[str]) -> list[Document]:
    return [replace(each, generated=summary) for each, summary in zip(documents, summaries, strict=True)]
