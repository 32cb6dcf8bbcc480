"""Fetch a model, pin its commit, and write on its card what later steps need without loading it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from transformers import AutoModel

from longstory.errors import LongstoryError
from longstory.files import replacing, write_json
from longstory.neural.checkpoint import Checkpoint, token_limit
from longstory.neural.generate import check


def fetch_model(*, source: dict[str, Any], writing: dict[str, Any] | None, card: Path, tokenizer: Path) -> None:
    """A summarizer is checked against its `writing` settings. Any other model must be an encoder."""
    checkpoint = Checkpoint(source["name"], source["revision"]).pinned()
    config, stock, said = checkpoint.config(), checkpoint.tokenizer(), {}
    if writing is not None:
        model = check(checkpoint, **writing)
    elif config.is_encoder_decoder:
        raise LongstoryError(f"{checkpoint.name!r} writes text. A classifier needs an encoder, such as BERT or MiniLM.")
    else:
        model, recipe = checkpoint.model(AutoModel, new=("pooler",)), checkpoint.recipe()
        for module in recipe.modules:
            if module["type"] == "Dense":  # fetched now, for compute nodes with no network
                checkpoint.weights_of(module["path"])
        said = {"recipe": asdict(recipe), "layers": config.num_hidden_layers, "unasked": checkpoint.unasked()}
    with replacing(tokenizer) as draft:
        stock.backend_tokenizer.save(str(draft))
    specials = stock.num_special_tokens_to_add()
    sizes = {"takes": token_limit(config, stock) - specials, "specials": specials, "parameters": model.num_parameters()}
    write_json(source | asdict(checkpoint) | sizes | {"unknown": stock.unk_token_id} | said, card)
