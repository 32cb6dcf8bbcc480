"""An annotation tool's export, as one row for each document with the labels that its annotators agree on."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from longstory.corpus.cells import Record, Wanted
from longstory.corpus.labels import label_key
from longstory.corpus.tools import Task, Vote, tool_of
from longstory.errors import LongstoryError
from longstory.progress import log


def vouched(records: Iterable[Record], path: Path, wanted: Wanted) -> Iterator[Record]:
    """Records that no tool wrote come back as they are."""
    records = iter(records)
    if (first := next(records, None)) is None:
        return
    if not (tool := tool_of(first)):
        yield from chain([first], records)
        return

    def tasks() -> Iterator[Task]:
        for number, record in enumerate(chain([first], records), 1):
            try:
                yield tool(record)
            except (AttributeError, TypeError) as error:
                raise LongstoryError(
                    f"{path}: record {number} is not in the form that its annotation tool writes. Export it again."
                ) from error

    disputed, unlabelled, total = Counter[str](), 0, 0
    for task in tasks() if wanted.every_row else _merged(tasks()):
        questions = {vote.question for vote in task.votes}
        answers = {name: _agreed([vote for vote in task.votes if vote.question == name]) for name in sorted(questions)}
        disputed.update(name for name, labels in answers.items() if labels is None)
        unlabelled, total = unlabelled + all(labels == [] for labels in answers.values()), total + 1
        yield task.fields | {name: labels or None for name, labels in answers.items()}
    if wanted.every_row:
        return
    if unlabelled == total and not wanted.names:
        raise LongstoryError(
            f"No person has given or accepted a label in {path}. Annotate it, or name another column with --label."
        )
    if unlabelled:
        log.info(f"{path.name}: documents with no label that a person gave or accepted are left out: {unlabelled:,}.")
    for name, count in disputed.items():
        log.info(f"{path.name}: documents whose annotators disagree on {name!r} are left out: {count:,}.")


def _merged(tasks: Iterable[Task]) -> Iterable[Task]:
    documents: dict[Hashable, Task] = {}
    for number, task in enumerate(tasks):
        key = number if task.key in (None, "") else str(task.key)
        if (first := documents.setdefault(key, task)) is not task:
            first.votes += task.votes
    return documents.values()


def _agreed(votes: list[Vote]) -> list[str] | None:
    """The labels that each person gave and none turned down, or None if they differ."""
    given: dict[Hashable, dict[str, str]] = defaultdict(dict)
    for number, vote in enumerate(votes):
        if vote.labels and not vote.against:
            given[vote.by or number] |= {label_key(label): label for label in vote.labels}
    first = next(iter(given.values()), {})
    refused = {label_key(label) for vote in votes if vote.against for label in vote.labels}
    return (
        None
        if refused & first.keys() or any(each.keys() != first.keys() for each in given.values())
        else [*first.values()]
    )
