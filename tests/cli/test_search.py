"""`compare --minutes` on a pretend clock, with studies that take a set share of what was expected."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import names

from longstory.cli import search
from longstory.cli.effort import Effort
from longstory.cli.task import Task
from longstory.study.classifier import ENGLISH

TASK = Task(None, {"name": "d", "path": "d.csv"}, 1200, 2, 0, 5, 5, np.full(9, 900.0), ENGLISH, 128)


@pytest.fixture
def searched(here, monkeypatch):
    def go(minutes, slowness=1.0, task=TASK):
        clock, done, finished = SimpleNamespace(now=0.0), {}, []

        def run_study(path, options, seconds=None):
            study = yaml.safe_load(path.read_text())
            names(study)
            choices = [(each, strategy) for each in study["classifiers"] for strategy in each["strategies"]]
            sample = study["datasets"][0].get("sample", task.documents)
            effort = Effort(replace(task, most_repeats=study["repeats"]), slowness)
            takes = effort.seconds(choices, sample, done) + effort.testing(choices, sample) * (not options)
            clock.now += min(takes, seconds or takes)
            if takes > (seconds or takes):
                return 1
            done.update(effort.work(choices, sample))
            Path("results", study["name"]).mkdir(parents=True, exist_ok=True)
            Path("results", study["name"], "ranking.txt").touch()
            finished.append(study)
            return 0

        losers = pd.DataFrame({"classifier": ["transformer"], "strategy": ["head"], "verdict": ["worse"]})
        monkeypatch.setattr(search, "run_study", run_study)
        monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=lambda: clock.now))
        monkeypatch.setattr(search, "Results", lambda folder: SimpleNamespace(data=lambda name: losers))
        assert search.Search(task, 0, 60 * minutes, Effort(task)).run() == 0
        return clock.now / 60, finished

    monkeypatch.setattr("longstory.cli.effort.best_precision", lambda: "fp32")
    monkeypatch.setattr("longstory.cli.effort.cpu_count", lambda: 2)
    monkeypatch.setattr("longstory.cli.effort.gpus", list)
    return go


@pytest.mark.parametrize("tested", [0, 500])
@pytest.mark.parametrize("slowness", [0.5, 1, 1.5])
@pytest.mark.parametrize("minutes", [3, 15, 120])
def test_it_ends_in_time_with_a_study_under_the_files_name_even_when_the_estimates_are_wrong(
    searched, minutes, slowness, tested
):
    taken, studies = searched(minutes, slowness, replace(TASK, tested=tested))
    assert taken <= 1.25 * minutes
    assert yaml.safe_load(Path("d.yaml").read_text()) == studies[-1]
    assert studies[-1]["name"] == "d"


def test_little_time_reads_a_few_passages(searched):
    (study,) = searched(3)[1]
    assert 1 <= study["classifiers"][1]["most_passages"] < 8
    assert (study["repeats"], study["classifiers"][1]["strategies"]) == (1, ["until_sure"])


def test_much_time_screens_a_sample_drops_its_losers_and_tries_dearer_models(searched):
    first, *_, last = searched(30)[1]
    assert first["datasets"][0]["sample"] < 1200 and "sample" not in last["datasets"][0]
    assert "head" in first["strategies"] and "head" not in last["strategies"]
    assert {"mix", "finetune", "tfidf"} == {each["kind"] for each in searched(600)[1][-1]["classifiers"]}
