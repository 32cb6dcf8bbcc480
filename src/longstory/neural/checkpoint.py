"""A pretrained model: where it is, how much it reads, and loading it whole."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import transformers
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import cached_file

from longstory.errors import LongstoryError
from longstory.files import read_json
from longstory.neural.recipe import SEALED, Recipe

# These count positions from after the padding index, so 514 positions hold 512 tokens.
OFFSET_POSITIONS = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "longformer", "mpnet"}
USUAL_LIMIT = 512

# Or transformers would fetch kernels from the hub and run them.
os.environ["USE_HUB_KERNELS"] = "NO"
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class Checkpoint:
    """A hub name, optionally at a revision, or a local folder."""

    name: str
    revision: str | None = None

    @classmethod
    def of(cls, card: Mapping[str, Any]) -> Self:
        """A pinned checkpoint. Once it is on disk it loads from there, and no network is asked."""
        name, revision = card["name"], card["revision"]
        config = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json", revision=revision)
        return cls(str(Path(config).parent)) if isinstance(config, str) else cls(name, revision)

    def _open(self, loader: Any, **options: Any) -> Any:
        try:
            if (sealed := Path(self.name, SEALED)).is_file():
                options["config"] = AutoConfig.from_pretrained(sealed, trust_remote_code=False)
                if loader is AutoConfig:
                    return options["config"]
            return loader.from_pretrained(self.name, revision=self.revision, trust_remote_code=False, **options)
        except Exception as error:  # the hub, the file formats and each architecture raise their own
            cause = str(error).strip().partition("\n")[0][:160]
            mend = "Check its name and your connection, or give a local folder as `model`."
            if re.search(r"gated|\b401\b|private repo", str(error), re.IGNORECASE):
                mend += "\nIf it is gated or private, accept its terms on the hub and log in: hf auth login"
            raise LongstoryError(f"The model {self.name!r} cannot be had: {cause}\n{mend}") from error

    def file(self, name: str) -> Path | None:
        """One of its files, if it has that one."""
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, name)).is_file() else None
        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except EntryNotFoundError:
            return None

    def weights_of(self, module: str) -> Path:
        if file := self.file(f"{module}/model.safetensors") or self.file(f"{module}/pytorch_model.bin"):
            return file
        raise LongstoryError(f"The model {self.name!r} lacks the weights of {module}. Choose a complete checkpoint.")

    def recipe(self) -> Recipe:
        return Recipe.read(self.name, lambda name: (file := self.file(name)) and read_json(file))

    def config(self) -> Any:
        return self._open(AutoConfig)

    def tokenizer(self) -> Any:
        return self._open(AutoTokenizer)

    def model(self, auto_class: Any, *, new: tuple[str, ...] = (), **options: Any) -> Any:
        """The model with all its weights. Only top-level modules named in `new` may start untrained."""
        options.setdefault("attn_implementation", None)  # not the config's, which may name a kernel on the hub
        model, loading = self._open(auto_class, output_loading_info=True, **options)
        absent = {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])}
        prefix = f"{model.base_model_prefix}."
        if lost := sorted(key for key in absent if key.removeprefix(prefix).partition(".")[0] not in new):
            raise LongstoryError(
                f"The model {self.name!r} lacks {len(lost)} of its weights, such as {lost[0]}.\n"
                "They would be random: choose a complete checkpoint."
            )
        return model

    def unasked(self) -> bool:
        """Whether it may have a recipe that is not on this machine, with the hub out of reach."""
        try:
            Path(self.name).is_dir() or hf_hub_download(self.name, "modules.json", revision=self.revision)
        except EntryNotFoundError as error:
            return (
                not isinstance(error, HfHubHTTPError)
                and not isinstance(error.__cause__, HfHubHTTPError)
                and (try_to_load_from_cache(self.name, "modules.json", revision=self.revision) is None)
            )
        return False

    def pinned(self) -> Self:
        """The same checkpoint at the exact commit that its name stands for now."""
        self.config()
        if Path(self.name).is_dir():
            return self
        snapshot = Path(cached_file(self.name, "config.json", revision=self.revision)).parent
        return type(self)(self.name, snapshot.name)


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that go before a text, and after it."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    first, count = probe.special_tokens_mask.index(0), probe.special_tokens_mask.count(0)
    return probe.input_ids[:first], probe.input_ids[first + count :]


def token_limit(config: Any, tokenizer: Any) -> int:
    """How many tokens the model reads, special ones included. Tokenizers may state none, or a huge one."""
    config = config.encoder if config.model_type == "encoder-decoder" else config
    positions = getattr(config, "max_position_embeddings", None)
    if positions and config.model_type in OFFSET_POSITIONS:
        positions -= config.pad_token_id + 1
    stated = [limit for limit in (positions, tokenizer.model_max_length) if limit and 0 < limit < 10**6]
    return int(min(stated, default=USUAL_LIMIT))
