"""Fetch a summarizer, pin its revision, and check the settings against it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from longstory.files import write_json
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.generate import check


def fetch_summarizer(
    output: Path, *, model: str, revision: str | None, generation: dict[str, Any] | None, input_tokens: int | None
) -> None:
    checkpoint = Checkpoint(model, revision).pinned()
    check(checkpoint, generation or {}, input_tokens)
    with torch.device("meta"):
        parameters = AutoModelForSeq2SeqLM.from_config(checkpoint.config()).num_parameters()
    write_json(asdict(checkpoint) | {"parameters": parameters}, output)
