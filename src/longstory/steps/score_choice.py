"""Refit what a study recommends, as `export` would, and score it on the test set that was kept from the study."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from longstory.export.choice import choose
from longstory.export.evaluate import evaluate
from longstory.export.model import load
from longstory.export.refit import refit
from longstory.files import write_json
from longstory.report.results import KEY, Results


def score_choice(*, tested: Path, **others: Any) -> None:
    results, found = Results(tested.parents[1]), {}
    for name in (each["name"] for each in results.settings["datasets"] if each["test"]):
        if name in results.datasets:
            with TemporaryDirectory(prefix=".draft", dir=results.folder) as draft:
                *_, test = refit(results, run := choose(results, dataset=name), folder := Path(draft, "model"))
                scores = evaluate(load(folder), test, show_text=results.settings["show_text"])
            found[name] = {"run": {key: run[key] for key in KEY}, **scores}
    write_json(found, tested)
