import json
import logging
from pathlib import Path

import pytest

from longstory.cli.inspect import read_labelled
from longstory.progress import log


@pytest.fixture(autouse=True)
def notes(caplog, monkeypatch):
    monkeypatch.setattr(log, "propagate", True)
    caplog.set_level(logging.INFO, "longstory")


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text, or records in the kind of JSON that the name asks for."""

    def save(content, name="data.csv"):
        if isinstance(content, list | dict):
            content = "\n".join(map(json.dumps, content)) if name.endswith(".jsonl") else json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def found():
    """Some columns of the corpus, as the commands read it."""

    def found(path, *columns, text=None, label=None):
        corpus, _ = read_labelled(Path(path), text, label)
        return corpus[list(columns)].values.tolist() if len(columns) > 1 else corpus[columns[0]].tolist()

    return found
