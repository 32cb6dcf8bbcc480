"""Which documents a study uses."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from longstory.study.base import Name, Settings

OptionalColumn = str | Literal[False] | None


class Reading(Settings):
    """Where the documents are, and which column holds what."""

    source: Literal["imdb-sample", "imdb", "indosum"] | None = None
    """A public corpus. With `path`, a local copy of it."""
    path: str | None = None
    """A file or folder, relative to the working directory."""
    text: str = "text"
    """The column of texts."""
    label: str = "label"
    """The column of labels."""
    id: OptionalColumn = None
    """The column of document names. Without one, documents are numbered from 1."""
    group: OptionalColumn = None
    """The column of groups. A group stays in one fold and is resampled as one."""
    summary: OptionalColumn = None
    """The column of gold abstractive summaries."""
    extract: OptionalColumn = None
    """The column of gold extractive summaries: passages of the text."""
    fold: OptionalColumn = None
    """The column of your own folds."""
    split: OptionalColumn = None
    """The column of your own split: train, dev and test."""


class Filtering(Settings):
    """Which of the documents take part."""

    min_words: NonNegativeInt | None = None
    """The shortest document to keep, inclusive."""
    max_words: PositiveInt | None = None
    """The longest document to keep, inclusive."""
    top_classes: PositiveInt | None = None
    """Keep only this many of the commonest classes, counted before the length filter."""
    without_classes: list[str] = Field(default=[])
    """Classes to set aside, such as those with a single document."""
    sample: PositiveInt | None = None
    """Keep a stratified, seeded sample of this many documents."""
    keep_copies: bool = False
    """Train on copies and near copies of your own test documents, as reproducing a published split may require."""


class Dataset(Filtering, Reading):
    """A corpus in a study.

    An optional column is found under its own name unless another is given; `false` leaves it unused.
    """

    name: Name
    """What the results call it."""
    test: bool | str = False
    """A file of test documents, or `true` for your own split's. They are kept from the study, and judge its choice."""
    length_bins: list[PositiveInt] | None = None
    """The upper ends, inclusive, of the length strata but the last. By default, quantiles."""
    optional: bool = False
    """Leave this dataset out, with a note, while its `path` does not exist."""

    @property
    def file(self) -> Path | None:
        return Path(self.path).expanduser() if self.path else None

    @property
    def test_file(self) -> Path | None:
        return Path(self.test).expanduser() if isinstance(self.test, str) else None

    @property
    def downloads(self) -> str | None:
        """The source that must be fetched for it."""
        return None if self.path or self.source == "imdb-sample" else self.source

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.source is None and self.path is None:
            raise ValueError("give a `path` to your file or a public `source`.")
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise ValueError(f"min_words ({self.min_words}) is above max_words ({self.max_words}).")
        if self.fold and self.split:
            raise ValueError("give `fold` or `split`, not both.")
        return self
