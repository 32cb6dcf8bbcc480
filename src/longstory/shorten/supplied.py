"""Summaries made elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from longstory.errors import LongstoryError
from longstory.shorten.ruler import Measured
from longstory.shorten.summary import WrittenSummary
lazy from longstory.corpus.columns import read_table


@dataclass(kw_only=True, repr=False, eq=False)
class Supplied(WrittenSummary):
    """Puts a summary from your own table in each document's place."""

    path: Path
    """A table with the columns `id` and `summary`."""

    portable: ClassVar[bool] = False

    def write(self, documents: list[Measured]) -> list[str]:
        table = read_table(Path(self.path)).rename(columns=lambda name: name.strip().lower())
        if not {"id", "summary"} <= set(table):
            raise LongstoryError(f"{self.path} needs the columns id and summary; it has {', '.join(table)}.")
        table = table.assign(id=table["id"].str.strip(), summary=table["summary"].str.strip())
        table = table.loc[table["summary"] != "", ["id", "summary"]].drop_duplicates()
        if len(repeated := table["id"][table["id"].duplicated()]):
            raise LongstoryError(f"{self.path} has several summaries of {repeated.iloc[0]!r}. Keep one.")
        summaries = dict(zip(table["id"], table["summary"], strict=True))
        if lacking := [document.id for document in documents if document.id not in summaries]:
            raise LongstoryError(
                f"{self.path} has no summary of {len(lacking):,} documents, the first being {lacking[0]!r}.\n"
                "Its ids must be the dataset's: the id column, or else row numbers from 1."
            )
        return [summaries[document.id] for document in documents]
