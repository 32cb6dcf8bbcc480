"""What to ask a scheduler for. The figures are generous guesses from the sizes of a job's corpus and model."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Self

lazy import pyarrow.parquet as pq

from longstory.files import read_json

# Copies of the weights that a job holds, and its minutes for each MB of text with a base-sized model.
# Fine-tuning holds weights, gradients, two moments and the best epoch; the others a model and a batch.
NEURAL = {"finetune": (7, 3), "summarize": (5, 6), "encode": (2, 1), "score_choice": (7, 3)}


@dataclass(frozen=True)
class Load:
    """In MB. An input that is not made yet counts for nothing."""

    text: float = 0
    weights: float = 0

    @classmethod
    def of(cls, inputs: Iterable[str], rule: str) -> Self:
        text = weights = 0
        for path in filter(Path.exists, map(Path, inputs)):
            if rule == "filter":
                text += sum(file.stat().st_size for file in [path, *path.rglob("*")])
            elif path.name == "documents.parquet":
                table = pq.read_metadata(path)
                text += sum(table.row_group(group).total_byte_size for group in range(table.num_row_groups))
            elif path.name == "card.json":
                weights += 4 * read_json(path)["parameters"]
        return cls(text / 1e6, weights / 1e6)

    def memory_mb(self, rule: str, attempt: int) -> int:
        return ceil(1500 + 16 * self.text + (1500 + NEURAL[rule][0] * self.weights if rule in NEURAL else 0)) * attempt

    def minutes(self, rule: str, attempt: int, shards: int = 1) -> int:
        """A job that runs out of time loses little: its retry has twice as long, and resumes."""
        rate = self.weights / 400 * NEURAL[rule][1] if rule in NEURAL else 0.5
        return ceil(15 + self.text * rate / shards) * 2 ** (attempt - 1)
