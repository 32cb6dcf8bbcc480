"""How an encoder is to be used, as its makers say in sentence-transformers' files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from longstory.errors import LongstoryError

# In the order in which sentence-transformers joins them: our name, its name, and its older key.
POOLINGS = [
    ("first", "cls", "cls_token"),
    ("max", "max", "max_tokens"),
    ("mean", "mean", "mean_tokens"),
    ("root_mean", "mean_sqrt_len_tokens", "mean_sqrt_len_tokens"),
    ("weighted_mean", "weightedmean", "weightedmean_tokens"),
    ("last", "lasttoken", "lasttoken"),
]
E5 = re.compile(r"(^|/)(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?/?$")  # its card alone gives the prompt

# An export's name for the config.json of a model that is only a part of it, so that transformers cannot answer from it.
SEALED = "sealed-config.json"


@dataclass(frozen=True)
class Recipe:
    """The defaults suit a model that says nothing."""

    limit: int | None = None
    """The most tokens to read, special ones and the prompt included."""
    prompt: str = ""
    lower_case: bool = False
    pooling: Sequence[str] = ("mean",)
    pools_prompt: bool = True
    modules: Sequence[dict[str, Any]] = ()
    """What follows the pooling. Each has a `type` and a `path`, and the settings from its config.json."""
    layers: Sequence[int] = ()
    """Counted from 1. If any are given, their pooled states stand side by side, and the pass stops at the last."""
    int8: bool = False

    @classmethod
    def read(cls, name: str, load: Callable[[str], Any]) -> Self:
        """`load` gives the content of one of the model's JSON files, or None if it has no such file."""
        said: dict[str, Any] = {"prompt": "query: " if E5.search(name) else "", "modules": []}
        for module in (modules := load("modules.json") or []):
            kind, path = module["type"].rpartition(".")[2], module["path"]
            if not re.fullmatch(r"[\w-]*", path):  # it names a folder of an export too
                raise LongstoryError(f"The model {name!r} keeps a module outside its own folders. Choose another.")
            if kind in ("Pooling", "Dense") and load(f"{path}/config.json") is None:
                raise LongstoryError(f"The model {name!r} lacks {path}/config.json. Fetch or copy it again, whole.")
            if kind == "Transformer" and not path:
                own = load("sentence_bert_config.json") or {}
                said |= {"limit": own.get("max_seq_length"), "lower_case": own.get("do_lower_case", False)}
            elif kind == "Pooling":
                own = load(f"{path}/config.json")
                said |= {"pooling": _poolings(own), "pools_prompt": own.get("include_prompt", True)}
            elif kind in ("Dense", "Normalize"):
                own = load(f"{path}/config.json") if kind == "Dense" else {}
                said["modules"].append(own | {"type": kind, "path": path})
            elif kind != "Dropout":
                raise LongstoryError(f"The model {name!r} needs a module that Longstory lacks, {kind}. Choose another.")
        own = (modules and load("config_sentence_transformers.json")) or {}
        prompts = {key.lower(): prompt for key, prompt in (own.get("prompts") or {}).items()}
        said["prompt"] = prompts.get((own.get("default_prompt_name") or "classification").lower()) or said["prompt"]
        return cls(**said)


def _poolings(settings: dict[str, Any]) -> list[str]:
    named = settings.get("pooling_mode") or [new for _, new, old in POOLINGS if settings.get(f"pooling_mode_{old}")]
    ours = {theirs: name for name, theirs, _ in POOLINGS}
    return [ours[each] for each in ([named] if isinstance(named, str) else named or ["mean"])]
