"""`longstory compare --minutes`: the best model that can be found in a given time, in rounds that are studies."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from longstory.cache.receipts import RESULTS
from longstory.cli.compare import SHORTENING, WORDS, alone, mix
from longstory.cli.effort import Effort
from longstory.cli.task import Choice, Task, save
from longstory.cli.workflow import run_study
from longstory.progress import duration, log
from longstory.report.folder import UNFINISHED
from longstory.report.results import Results
from longstory.study.classifier import LARGER

FEWEST, ENOUGH = 150, 2000  # documents: to show a clear loser; and past which reading more of each is worth more
PASSAGES = (16, 12, 8, 6, 4, 3, 2, 1)
LEARNING_RATES = (1e-4, 5e-5, 2e-5)
TUNINGS: list[dict[str, int]] = [{}, {"epochs": 3, "trained_layers": 4}]
SCREENING, PLANNED = 0.25, 0.92  # shares of the time left: for the first round, and for any plan
GRACE = 0.22  # of the time given, by which a plan that runs late may pass it
LATE = 1.6  # times its estimate, which is kept for falling back on an earlier round
BASELINE: list[Choice] = [(WORDS, "full")]


def mixed(model: str, passages: int, name: str = "mix") -> list[Choice]:
    """Where time is too short for the usual passages, `full` is left out: reading until sure is all but as good."""
    strategies = ("full", "until_sure") if passages >= PASSAGES[0] else ("until_sure",)
    return [(mix(model, name, most_passages=passages), strategy) for strategy in strategies]


@dataclass
class Search:
    task: Task
    started: float
    seconds: float
    effort: Effort
    done: dict[Any, float] = field(default_factory=dict)
    """The work that the cache now holds."""
    rounds: int = 0

    def run(self) -> int:
        """Returns the last study's exit status."""
        if not self.fits(BASELINE + mixed(self.task.model, PASSAGES[0]), ENOUGH, 0.5):  # reading is worth more
            self.task = replace(self.task, most_repeats=1)
            self.effort = replace(self.effort, task=self.task)
        model, safe = self.task.model, (BASELINE, min(self.largest(BASELINE), ENOUGH))
        cheap = [*BASELINE, *mixed(model, PASSAGES[0]), *((alone(model), each) for each in ["full", *SHORTENING[:3]])]
        shortlist, sample = cheap[3:], self.largest(cheap, self.seconds * SCREENING)
        if min(FEWEST, self.task.documents) <= sample < self.task.documents and self.fits(cheap[:3], ENOUGH, 0.8):
            shortlist = [each for each in self.survivors(cheap, sample) or [] if each in shortlist]
        choices, sample = self.essentials()
        if self.extended(choices, sample, shortlist) != choices and self.survivors(choices, sample):
            safe, choices = (choices, sample), self.extended(choices, sample, shortlist)
        if choices == BASELINE:
            safe = choices, sample
        if (choices, sample) != safe:
            path, name = self.announce("The last round", self.task.study(choices, sample), choices, sample)
            status = run_study(path, [], seconds=self.spare(*safe))
            if (RESULTS / name / "ranking.txt").exists() and not (RESULTS / name / UNFINISHED).exists():
                return status
            log.warning("That round failed or ran out of time, so the choice is made without it.")
            path.unlink()
            self.task = replace(self.task, name=name)
        return run_study(self.announce("The last round", self.task.study(*safe), *safe)[0], [])

    @property
    def left(self) -> float:
        return self.started + self.seconds - time.monotonic()

    def fits(self, choices: list[Choice], sample: int, share: float = PLANNED) -> bool:
        seconds = self.effort.seconds(choices, sample, self.done) + self.effort.testing(choices, sample)
        # Should it run late, there must be time to fall back on the words.
        return seconds <= share * min(self.left, self.spare(BASELINE, min(sample, ENOUGH)))

    def spare(self, choices: list[Choice], sample: int) -> float:
        """The time that a round may take before these choices must be fallen back on."""
        fallback = self.effort.seconds(choices, sample, self.done) + self.effort.testing(choices, sample)
        return self.left + GRACE * self.seconds - LATE * fallback

    def largest(self, choices: list[Choice], seconds: float | None = None) -> int:
        """The most documents on which these choices take so many `seconds`, or else can be the last round."""
        sample = self.task.documents
        while sample >= FEWEST and not (
            self.effort.seconds(choices, sample) <= seconds if seconds else self.fits(choices, sample)
        ):
            sample = int(sample * 0.9)
        return sample

    def essentials(self) -> tuple[list[Choice], int]:
        """The words, and their mix with as many passages as there is time for; and on how many documents."""
        for passages in PASSAGES:
            if self.fits(choices := BASELINE + mixed(self.task.model, passages), ENOUGH):
                return choices, self.largest(choices)
        log.info("There is no time for a language model to read these documents, so the words are used alone.")
        return BASELINE, self.largest(BASELINE)

    def extended(self, choices: list[Choice], sample: int, shortlist: list[Choice]) -> list[Choice]:
        """With whatever else fits, the most promising first."""
        for rivals in self.upgrades(shortlist) if choices[1:] == mixed(self.task.model, PASSAGES[0]) else ():
            choices = next((choices + more for more in rivals if self.fits(choices + more, sample)), choices)
        return choices

    def upgrades(self, shortlist: list[Choice]) -> Iterator[list[list[Choice]]]:
        """Each as its forms, from the dearest down."""
        model, longest = self.task.model, self.effort.reading
        if longest(mix(model, most_passages=64), "full") > 1.1 * longest(mix(model), "full"):
            yield [mixed(model, passages, "more_passages") for passages in (64, 32)]
        if model in LARGER:
            yield [mixed(LARGER[model], passages, "larger") for passages in PASSAGES[:5]]
        for rate in LEARNING_RATES:
            tuned = {"name": f"tuned-{rate:g}", "kind": "finetune", "model": model, "learning_rate": rate}
            yield [[(tuned | {"schedule": "linear", "with_tfidf": True} | less, "full")] for less in TUNINGS]
        if others := [each for each in shortlist if each[1] != "full"]:
            yield [[(alone(model), "full"), *others[:count]] for count in range(len(others), 0, -1)]

    def survivors(self, choices: list[Choice], sample: int) -> list[Choice] | None:
        """Runs a round, and gives the choices that are not clearly worse than its best; or None if it did not end."""
        self.rounds += 1
        study, expected, left = (
            self.task.study(choices, sample),
            self.effort.seconds(choices, sample, self.done),
            self.left,
        )
        path, name = self.announce(
            f"Round {self.rounds}", study | {"name": f"{study['name']}-round{self.rounds}"}, choices, sample
        )
        quietly = ["--quiet", "host", "rules", "progress", "--", "scores"]
        if run_study(path, quietly, seconds=min(3 * expected, 0.8 * left)):
            return None
        if (taken := left - self.left) > expected / 2:  # or else an earlier run had left its work in the cache
            self.effort = replace(self.effort, slowness=self.effort.slowness * taken / expected)
        self.done |= self.effort.work(choices, sample)
        losers = Results(RESULTS / name).data("against_best").query("verdict == 'worse'")
        lost = set(zip(losers["classifier"], losers["strategy"], strict=True))
        if lost:
            log.info(f"Clearly worse than the best: {', '.join(f'{how} with {what}' for what, how in sorted(lost))}.")
        return [choice for choice in choices if (choice[0]["name"], choice[1]) not in lost]

    def announce(self, title: str, study: dict[str, Any], choices: list[Choice], sample: int) -> tuple[Path, str]:
        path, name = save(study, renumber=study["name"] != self.task.name)
        log.info(
            f"{title}, {path}: {len(choices)} choices on {min(sample, self.task.documents):,} documents in "
            f"{study['folds']} folds, for about {duration(self.effort.seconds(choices, sample, self.done))} "
            f"of the {duration(max(self.left, 0))} left."
        )
        return path, name


def search(task: Task, started: float, minutes: float) -> int:
    return Search(task, started, 60 * minutes, Effort.measured(task)).run()
