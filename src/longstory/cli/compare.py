"""`longstory compare`: a sensible study for a file, written out for its owner to edit."""

from pathlib import Path
from typing import Any

from longstory.cli.effort import Effort
from longstory.cli.task import Choice, Task, save
from longstory.hardware import gpus
from longstory.progress import duration, log

SHORTENING = ["head", "tail", "head_tail", "evidence", "text_guide", "extractive", "random"]  # most telling first
WORDS = {"name": "tfidf", "kind": "tfidf"}
MOST_DOCUMENTS = {"cpu": 3000, "gpu": 50_000}
PATIENCE = 600  # seconds, past which the model tries no further ways of shortening


def mix(model: str, name: str = "mix", **settings: Any) -> dict[str, Any]:
    return {"name": name, "kind": "mix", "model": model, **settings}


def alone(model: str) -> dict[str, Any]:
    return mix(model, "transformer", words=False)


def propose(task: Task) -> Path:
    """Says what it chose, and returns the study file."""
    effort, sample = Effort(task), MOST_DOCUMENTS["gpu" if gpus() else "cpu"]
    choices: list[Choice] = [(alone(task.model), "head"), (alone(task.model), "full")]
    choices += [*((mix(task.model), strategy) for strategy in ("head", "full", "until_sure")), (WORDS, "full")]
    spared = []
    for strategy in SHORTENING[1:]:
        fits = effort.seconds([*choices, (alone(task.model), strategy)], sample) <= PATIENCE
        choices.append((alone(task.model) if fits else WORDS, strategy))
        spared += [strategy] * (not fits)
    choices += [(WORDS, "head")] * bool(spared)
    path, _ = save(task.study(choices, sample), renumber=task.name is None)
    if sample < task.documents:
        log.info(f"To save time, the study takes a sample of {sample:,}; export trains on all {task.documents:,}.")
    log.info(
        f"Comparing ways of shortening to {task.budget} tokens with reading everything, "
        f"in {task.folds_of(sample)} folds:\n"
        "with the model alone, with the model and the words mixed, and with the words alone."
    )
    if spared:
        log.info(f"To save time on this machine, these are tried with the words alone: {', '.join(spared)}.")
    log.info(
        f"That should take about {duration(effort.seconds(choices, sample) + effort.testing(choices, sample))}, "
        f"downloads apart; --minutes sets a limit.\nTo change it, edit {path} and run: longstory run {path}"
    )
    return path
