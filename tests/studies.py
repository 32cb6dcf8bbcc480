"""Small studies, run in this process or through the real commands."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

from longstory.plan.make import make
from longstory.plan.plan import Plan
from longstory.study.study import load_study

ROOT = Path(__file__).parents[1]


def study(data=None, **settings):
    """Settings for a quick study of `data`, which is written to the working directory."""
    if data is not None:
        data.to_csv("data.csv", index=False)
    return {
        "name": "test",
        "datasets": [{"name": "data", "path": "data.csv"}],
        "folds": 3,
        "budgets": [16],
        "resamples": 500,
        "strategies": ["head", "tail"],
        "classifiers": [{"kind": "tfidf"}],
        **settings,
    }


def plan(settings):
    return Plan(load_study(settings))


def run(settings, until="aggregate"):
    """Returns the results folder."""
    planned = plan(settings)
    planned.check_files()
    make(planned.of(until)[0])
    return planned.folder


def predictions(settings):
    return pd.read_parquet(run(settings) / "predictions.parquet")


def longstory(*arguments, check=True, **options):
    command = [Path(sys.executable).with_name("longstory"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def saved(settings):
    Path("study.yaml").write_text(yaml.safe_dump(settings))
    return "study.yaml"
