"""Fetch a classifier's model, pin its revision, and note what later steps need without loading it."""

from dataclasses import asdict
from pathlib import Path

from transformers import AutoModel

from longstory.errors import LongstoryError
from longstory.files import replacing, write_json
from longstory.neural.checkpoint import Checkpoint, token_limit


def fetch_model(output: Path, *, model: str, revision: str | None) -> None:
    checkpoint = Checkpoint(model, revision).pinned()
    config = checkpoint.config()
    if config.is_encoder_decoder:
        raise LongstoryError(f"{model!r} writes text. A classifier needs an encoder, such as BERT or MiniLM.")
    tokenizer = checkpoint.tokenizer()
    parameters = checkpoint.model(AutoModel, new=("pooler",)).num_parameters()
    with replacing(output.with_name("tokenizer.json")) as draft:
        tokenizer.backend_tokenizer.save(str(draft))
    takes = token_limit(config, tokenizer) - tokenizer.num_special_tokens_to_add()
    write_json(asdict(checkpoint) | {"takes": takes, "parameters": parameters}, output)
