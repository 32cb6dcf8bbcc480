"""Loading a summarizer, old checkpoints included, and settling how it searches."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import torch
from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING, AutoModelForSeq2SeqLM, EncoderDecoderModel

from longstory.errors import LongstoryError, suggest
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.decoder import attention_for
from longstory.neural.settings import Generation
from longstory.progress import log

# Settings that a checkpoint may carry and the search does not apply, each with its neutral value.
UNAPPLIED = {
    "begin_suppress_tokens": None,
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
    "exponential_decay_length_penalty": None,
    "min_p": None,
    "num_beam_groups": 1,
    "renormalize_logits": False,
    "sequence_bias": None,
    "typical_p": 1.0,
}
SUMMARY_TOKENS = 128


class Pair(EncoderDecoderModel):
    """BERT2BERT and its like, honouring the `tie_encoder_decoder` that transformers 5 dropped."""

    _keys_to_ignore_on_load_missing = (r"^encoder\.pooler\.",)  # generation never reads it

    def get_expanded_tied_weights_keys(self, all_submodels: bool = False) -> dict[str, str]:
        tied = super().get_expanded_tied_weights_keys(all_submodels)
        if not getattr(self.config, "tie_encoder_decoder", False):
            return tied
        twins = dict(self.decoder.base_model.named_parameters())
        return {
            f"encoder.{name}": f"decoder.{self.decoder.base_model_prefix}.{name}"
            for name, _ in self.encoder.named_parameters()
            if name in twins
        } | tied


def load_seq2seq(checkpoint: Checkpoint, dtype: torch.dtype) -> Any:
    """The model with all its weights, on the CPU."""
    config = checkpoint.config()
    if type(config) not in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING or not config.is_encoder_decoder:
        raise LongstoryError(
            f"The model {checkpoint.name!r} is a {config.model_type}, not a sequence-to-sequence model.\n"
            "Choose a summarizer, such as google-t5/t5-small or facebook/bart-large-cnn."
        )
    loader = Pair if config.model_type == "encoder-decoder" else AutoModelForSeq2SeqLM
    return checkpoint.model(loader, dtype=dtype, attn_implementation=attention_for(config))


def save_seq2seq(checkpoint: Checkpoint, folder: Path) -> None:
    load_seq2seq(checkpoint, torch.float32).save_pretrained(folder)
    checkpoint.tokenizer().save_pretrained(folder)


@dataclass(frozen=True, kw_only=True)
class Settings(Generation):
    """Every setting of a search. `min_length` and `max_length` decide, and count the decoder's start token."""

    decoder_start_token_id: int
    eos_token_id: list[int]
    forced_bos_token_id: int | None
    forced_eos_token_id: int | list[int] | None
    bad_words_ids: list[list[int]] | None
    suppress_tokens: list[int] | None


def settle(generation: Mapping[str, Any], model: Any, tokenizer: Any) -> Settings:
    """The caller's settings, then the checkpoint's, then the defaults."""
    known = [field.name for field in fields(Generation)]
    for name in generation.keys() - known:
        raise LongstoryError(f"There is no generation setting {name!r}. {suggest(name, known)}")
    given, own = _stated(generation), _stated(model.generation_config.to_dict())
    if unapplied := [name for name, neutral in UNAPPLIED.items() if own.get(name, neutral) != neutral]:
        log.warning(f"Summaries are generated without the checkpoint's {', '.join(unapplied)}.")
    # A pair of BERT checkpoints starts at [CLS] and ends at [SEP], but need not say so.
    start = _first(
        own.get("decoder_start_token_id"),
        getattr(model.config, "decoder_start_token_id", None),
        own.get("bos_token_id"),
        tokenizer.cls_token_id,
        tokenizer.bos_token_id,
    )
    end = _first(own.get("eos_token_id"), tokenizer.eos_token_id, tokenizer.sep_token_id)
    if start is None or end is None:
        raise LongstoryError(
            f"The model {model.name_or_path!r} does not say which tokens start and end a summary.\n"
            "Set decoder_start_token_id and eos_token_id in its generation_config.json."
        )
    min_length, max_length = _lengths(given, own, model)
    chosen: dict[str, Any] = own | given | {"min_length": min_length, "max_length": max_length}
    return Settings(
        **{name: chosen[name] for name in known if name in chosen},
        decoder_start_token_id=start,
        eos_token_id=[end] if isinstance(end, int) else list(end),
        forced_bos_token_id=own.get("forced_bos_token_id"),
        forced_eos_token_id=own.get("forced_eos_token_id"),
        bad_words_ids=own.get("bad_words_ids"),
        suppress_tokens=own.get("suppress_tokens"),
    )


def _lengths(given: dict[str, Any], own: dict[str, Any], model: Any) -> tuple[int, int]:
    """The least and the greatest length. Where the caller's and the checkpoint's clash, the caller's hold."""
    least = _first(_length(given, "min"), _length(own, "min"), 0)
    decoder = model.config.get_text_config(decoder=True)
    names = ("max_decoder_position_embeddings", "max_position_embeddings")
    positions = _first(*(getattr(decoder, name, None) for name in names))
    most = _length(given, "max")
    if most is None:
        most = _length(own, "max")
        # transformers 4 wrote its own default into config.json, so that states nothing.
        if most is None or most == Generation.max_length or most <= least:
            most = max(SUMMARY_TOKENS + 1, 2 * least)
        most = min(most, positions or most)
    if positions and max(most, _length(given, "min") or 0) > positions:
        raise LongstoryError(
            f"The model {model.name_or_path!r} writes at most {positions - 1} new tokens.\n"
            "Lower the lengths under `generation`."
        )
    if most < max(2, _length(given, "min") or 0):
        raise LongstoryError(
            f"No summary fits the lengths under `generation`: at least {max(1, least - 1)} new tokens "
            f"and at most {most - 1}.\nRaise the greatest length, or lower the least."
        )
    return least, most


def _length(settings: dict[str, Any], bound: str) -> int | None:
    new_tokens = settings.get(f"{bound}_new_tokens")
    return settings.get(f"{bound}_length") if new_tokens is None else new_tokens + 1


def _stated(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)
