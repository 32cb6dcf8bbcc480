"""Small studies, run through the real commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

from longstory.cache.names import Names
from longstory.study.study import load_study

ROOT = Path(__file__).parents[1]
# In a job too, a warning about what the package does is shown, and fails the test.
WARNINGS = "always::DeprecationWarning,ignore:type builtins:DeprecationWarning,ignore:::pulp.pulp,ignore:PULP"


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


def names(settings):
    return Names(load_study(settings), settings.get("precision", "fp32"))


def run(settings, until="predictions"):
    """Returns the results folder."""
    longstory("run", saved(settings), "--", until)
    return Path("results", settings["name"])


def predictions(settings):
    return pd.read_parquet(run(settings) / "predictions.parquet")


def execute(*command, check=True, env=None):
    environment = os.environ | {"PYTHONWARNINGS": WARNINGS} | (env or {})
    done = subprocess.run(
        [*map(str, command)], capture_output=True, text=True, timeout=600, check=False, env=environment
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    assert not re.search(r"\w+Warning\b", done.stderr), done.stderr
    return done


def longstory(*arguments, **options):
    return execute(Path(sys.executable).with_name("longstory"), *arguments, **options)


def snakemake(*arguments, **options):
    return execute(sys.executable, "-m", "snakemake", *arguments, **options)


def jobs(done):
    """How many jobs of each rule Snakemake planned."""
    table = (done.stdout + done.stderr).partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE)}


def saved(settings):
    Path("study.yaml").write_text(yaml.safe_dump(settings))
    return "study.yaml"
