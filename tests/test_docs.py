"""The docs' commands and examples run, and the generated pages are current."""

import json
import os
import re
import sys
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
import reference
import yaml
from studies import ROOT, execute, names

BLOCK = re.compile(r"(?:Save this as `(.+?)`:\n\n)?```(python|sh|yaml)\n(.*?)```", re.DOTALL)


def follow(page):
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "LONGSTORY": str(ROOT)}
    for name, language, code in BLOCK.findall((ROOT / "docs" / page).read_text()):
        if name:
            Path(name).write_text(code)
        else:
            command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
            execute(*command, env=environment)


def test_the_tutorial(here):
    follow("tutorial.md")
    lines = [json.loads(line) for line in Path("predictions.jsonl").read_text().splitlines()]
    assert (len(lines), {line["predicted"] for line in lines}) == (30, {"neg", "pos"})
    assert sum(bool(line["passages"]) for line in lines) > 25
    right = (pd.read_csv("test.csv")["label"] == [line["predicted"] for line in lines]).mean()
    assert f"It is right on {right:.1%} of your 30 test documents" in Path("results/reviews/ranking.txt").read_text()
    assert {len(json.loads(line)["text"].split()) for line in Path("short.jsonl").read_text().splitlines()} == {100}


def test_the_page_on_adding_a_strategy(here):
    follow("strategies.md")
    assert re.search(r"^quotes +-?0\.\d+", Path("results/quotes/ranking.txt").read_text(), re.MULTILINE)


def test_the_page_on_adding_a_rule(here):
    follow("workflow.md")
    mistakes = pd.read_csv("mistakes.csv")
    assert 0 < len(mistakes) < 400 and (mistakes["label"] != mistakes["predicted"]).all()
    assert len(Path("Snakefile").read_text().splitlines()) < 20


def test_the_generated_files_are_current():
    for path, content in reference.files().items():
        assert (ROOT / path).read_text() == content, "run `make reference`"


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_each_study_file_loads_and_meets_the_schema(path):
    settings = yaml.safe_load(path.read_text())
    names(settings)
    jsonschema.validate(settings, reference.schema())


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("*/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()) if page.parent.name[0] != "." else ():
            assert (page.parent / target).exists(), f"{page}: {target}"
