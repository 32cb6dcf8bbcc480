"""What to ask a scheduler for. The figures are generous guesses from the sizes of a job's corpus and model."""

from math import ceil

import pyarrow.parquet as pq

from longstory.files import read_json
from longstory.plan.graph import Content, Step, leaves

NEURAL = {"summarize", "encode", "finetune"}


def memory_mb(step: Step, attempt: int) -> int:
    text, weights = _text_mb(step), _weights_mb(step)
    # Fine-tuning holds weights, gradients, two moments and the best epoch; the others a model and a batch.
    model = {"finetune": 7, "summarize": 5, "encode": 2}.get(step.rule, 0) * weights
    return ceil((3000 if step.rule in NEURAL else 1500) + 16 * text + model) * attempt


def least_memory_mb(step: Step) -> float:
    """What a job without a model comes to hold of its corpus. The hungriest take eight times the text."""
    return 8 * _text_mb(step)


def minutes(step: Step, attempt: int) -> int:
    """A job that runs out of time loses little: its retry has twice as long, and resumes."""
    text, weights = _text_mb(step), _weights_mb(step)
    rate = weights / 400 * {"finetune": 3, "summarize": 6, "encode": 1}[step.rule] if step.rule in NEURAL else 0.5
    return ceil(15 + text * rate / step.given.get("shards", 1)) * 2 ** (attempt - 1)


def _text_mb(step: Step) -> float:
    """Of each corpus that the step reads, as often as it reads it."""
    size = 0
    for given in leaves(step.given):
        if isinstance(given, Content) and given.path.exists():
            size += sum(file.stat().st_size for file in [given.path, *given.path.rglob("*")])
        elif isinstance(given, Step) and given.rule in ("read", "filter") and given.output.exists():
            table = pq.read_metadata(given.output)
            size += sum(table.row_group(group).total_byte_size for group in range(table.num_row_groups))
    return size / 1e6


def _weights_mb(step: Step) -> float:
    model = step.given.get("model")
    return read_json(model.output)["parameters"] * 4 / 1e6 if isinstance(model, Step) and model.output.exists() else 0
