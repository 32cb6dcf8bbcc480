"""`longstory evaluate`."""

import json
from pathlib import Path

from longstory.cli.inspect import labelled
from longstory.corpus.columns import Columns, listed, read_table
from longstory.corpus.names import plain
from longstory.export.evaluate import evaluate
from longstory.export.model import load
from longstory.report.terminal import evaluation


def judge(
    folder: Path, data: Path, text: Columns | None, label: Columns | None, encoding: str | None, *, as_json: bool
) -> str:
    """It reads the columns that the model learned from, where the data has them."""
    model = load(folder)
    learned = model.text_column, model.manifest["label_column"]
    table = read_table(data, listed(text or learned[0], label or learned[1]), encoding=encoding)
    own = [each if {*map(plain, listed(each))} <= {*map(plain, table)} else None for each in learned]
    unused = ("fold", "split", "summary", "extract")
    found = evaluate(
        model,
        labelled(table, data, text or own[0], label or own[1], encoding, unused, model.manifest["several_labels"])[0],
    )
    return json.dumps(found, indent=2, ensure_ascii=False) if as_json else evaluation(found)
