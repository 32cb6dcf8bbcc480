"""What a record of each annotation tool says. A tool is a test in `tool_of` and a function to a `Task`."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from longstory.corpus.cells import Record, cell
from longstory.corpus.labels import listed_in
from longstory.corpus.names import ANNOTATED, is_bookkeeping

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s?")


@dataclass
class Vote:
    """The labels that one person gave, or turned down, for the column `question`."""

    question: str
    labels: list[str]
    against: bool = False
    by: str | None = None
    """Who, where a person gives a document's labels one at a time."""


@dataclass
class Task:
    fields: Record
    votes: list[Vote] = field(default_factory=list)
    key: Hashable = None
    """What a document's records share, where each annotator has one of their own."""


def tool_of(record: Record) -> Callable[[Record], Task] | None:
    match record:
        case {"data": dict()} if record.keys() & {"annotations", "completions", "predictions"}:
            return _label_studio
        case {"annotation_id": _, "annotator": _, "id": _}:
            return _label_studio_flat
        case {"answer": "accept" | "reject" | "ignore"} if record.keys() & {"label", "accept", "cats", "_input_hash"}:
            return _prodigy
        case {"fields": dict(), "responses": _}:
            return _argilla
        case {"annotation": _, "annotation_agent": _}:
            return _argilla_1
        case {"text": _, "annotations": list(), "annotation_approver": _}:
            return _doccano_1
        case {"cats": dict() | list()} if "label" not in record:
            return _spacy
    marks = (".responses", ".suggestion.agent", "-suggestion-metadata", "_server_id")
    return _argilla_flat if any(name.endswith(marks) for name in record) else None


def fasttext_records(lines: Iterable[str]) -> Iterator[Record]:
    for line in lines:
        yield {"text": FASTTEXT_LABEL.sub("", line).strip(), "label": FASTTEXT_LABEL.findall(line) or None}


def _label_studio(record: Record) -> Task:
    task = Task({name: record[name] for name in ("id", "data", "meta") if name in record})
    for annotation in record.get("annotations") or record.get("completions") or ():
        reviews = [review.get("accepted") for review in annotation.get("reviews") or ()]
        rejected = annotation.get("last_action") == "rejected" or reviews[-1:] == [False]
        if rejected or annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        for result in annotation.get("result") or ():
            value = result.get("value") or {}
            paths = [" > ".join(path) for path in value.get("taxonomy") or ()]
            if value.get("start") is None and (given := value.get("choices") or paths or value.get("rating")):
                task.votes.append(Vote(ANNOTATED + result.get("from_name", "label").strip(), _listed(given)))
    return task


def _label_studio_flat(record: Record) -> Task:
    """Its CSV and JSON-MIN do not say which columns are answers, so a task's rows must agree on each."""
    votes = [
        Vote(name, _listed(value) if "choices" in str(value)[:12] else [cell(value)])
        for name, value in record.items()
        if not is_bookkeeping(name) and cell(value)
    ]
    answered = {vote.question for vote in votes}
    return Task({name: "" if name in answered else value for name, value in record.items()}, votes, record.get("id"))


def _prodigy(record: Record) -> Task:
    names = {option.get("id"): option.get("text") for option in record.get("options") or () if type(option) is dict}
    if (chosen := record.get("accept")) is None:
        labels = _listed(record.get("label")) or _categories(record.get("cats"))
    else:
        labels = _listed([names.get(id) or id if type(id) is int else id for id in chosen] if names else chosen)
    by = None if chosen is not None else record.get("_annotator_id") or record.get("_session_id")
    answer = record.get("answer")
    votes = [Vote("label", labels, answer == "reject", by)] if answer in ("accept", "reject") else []
    return Task(record | {"label": "", "options": ""}, votes, record.get("text") or record.get("_input_hash"))


def _argilla(record: Record) -> Task:
    task = Task({name: record[name] for name in ("id", "fields", "metadata") if name in record})
    for question, responses in (record.get("responses") or {}).items():
        task.votes += _submitted(question, responses if record.get("status") != "discarded" else ())
    return task


def _argilla_flat(record: Record) -> Task:
    """As it writes to the Hugging Face Hub."""
    task = Task({name: value for name, value in record.items() if not re.search(r"[.-](responses|suggestion)", name)})
    for name, values in record.items():
        if name.endswith(".responses"):
            values = _listed(values) if isinstance(values, str) else values or []
            states = _listed(record.get(f"{name}.status")) or [""] * len(values)
            responses = [{"value": value, "status": state} for value, state in zip(values, states, strict=False)]
            task.votes += _submitted(name.removesuffix(".responses"), responses)
        elif f"{name}-suggestion" in record:
            task.votes += _submitted(name, task.fields.pop(name))
    return task


def _submitted(question: str, responses: Iterable[Record] | None) -> list[Vote]:
    kept = (each for each in responses or () if each.get("status") not in ("draft", "discarded"))
    return [Vote(ANNOTATED + question, _listed(each.get("value"))) for each in kept]


def _argilla_1(record: Record) -> Task:
    labels = _listed(record.get("annotation")) if record.get("status") != "Discarded" else []
    fields = {name: record[name] for name in ("id", "text", "inputs", "metadata") if record.get(name) is not None}
    return Task(fields, [Vote("label", labels)])


def _doccano_1(record: Record) -> Task:
    """Later versions write a plain `label`, which needs no more than any table does."""
    given = [each for each in record.get("annotations") or () if "start_offset" not in each]
    votes = [Vote("label", _listed(each.get("label")), by=cell(each.get("user"))) for each in given]
    return Task(record | {"annotations": ""}, votes)


def _spacy(record: Record) -> Task:
    return Task(record, [Vote("label", _categories(record.get("cats")))])


def _categories(cats: Any) -> list[str]:
    """A score between 0 and 1 is a model's. One category alone is a question of yes or no."""
    if not isinstance(cats, dict):
        return _listed(cats)
    given = [name for name, score in cats.items() if cell(score) in ("1", "1.0", "true")]
    return given or [f"not {name}" for name, score in cats.items() if len(cats) == 1 and score == 0]


def _listed(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = value.get("choices")
    return [*map(cell, value)] if isinstance(value, list) else listed_in(cell(value)) or [*filter(None, [cell(value)])]
