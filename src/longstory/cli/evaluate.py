"""`longstory evaluate`."""

import json
from pathlib import Path

from longstory.cli.inspect import labelled
from longstory.corpus.columns import read_table
from longstory.corpus.names import plain
from longstory.export.evaluate import evaluate
from longstory.export.model import load
from longstory.report.terminal import evaluation


def judge(folder: Path, data: Path, text: str | None, label: str | None, *, as_json: bool) -> str:
    """It reads the columns that the model learned from, where the data has them."""
    model = load(folder)
    table = read_table(data, [text or model.text_column, label or model.manifest["label_column"]])
    present = {plain(name): name for name in table}
    text, label = (
        text or present.get(plain(model.text_column)),
        label or present.get(plain(model.manifest["label_column"])),
    )
    found = evaluate(model, labelled(table, data, text, label)[0])
    return json.dumps(found, indent=2, ensure_ascii=False) if as_json else evaluation(found)
