"""What reads the shortened texts."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from longstory.errors import suggest
from longstory.neural.settings import Training
from longstory.study.base import Name, Settings, Some

ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGER = {ENGLISH: "intfloat/e5-base-v2"}


class AnyKind(Settings):
    """A mapping with a `kind`, the keys of that kind, and any of these."""

    name: Name
    """What the results call it. By default, its kind."""
    class_weight: Literal["balanced"] | None = None
    """`balanced` makes every class weigh the same in training."""
    calibrate: bool = True
    """Correct its probabilities on held-out training documents, and answer by the rule that suits the metric."""
    strategies: Some[str] | None = None
    """Run it with these strategies alone, such as `[full]` for a reference."""
    datasets: Some[str] | None = None
    """Run it on these datasets alone, such as those in its language."""

    rule: ClassVar[str] = "classify"
    """The rule that trains it."""

    @property
    def reads_in_stages(self) -> bool:
        """Whether it can stop once it is sure."""
        return False

    def encoding(self) -> dict[str, Any] | None:
        """The settings that its vectors depend on, if it reads any."""
        return None


class Pretrained(AnyKind):
    model: str
    """A hub name or a local folder."""
    revision: str | None = None
    """Its branch, tag or commit on the hub. By default, the latest when it is first fetched."""
    max_tokens: PositiveInt | None = None
    """The most tokens that it reads at once. By default what its makers state, or the budget if that is more."""


class Mix(Pretrained):
    """A frozen model that reads short passages, with heads on its upper layers, blended with a model of words."""

    kind: Literal["mix"]
    words: bool = True
    """Blend in the words of the whole document, whatever the strategy keeps. `until_sure` needs them."""
    prompt: str | None = None
    """What stands before each passage. By default what the model's makers state."""
    passage_tokens: Annotated[int, Field(ge=8)] = 120
    """About how long a passage is."""
    most_passages: PositiveInt = 16
    """Of a longer text, this many are read, spread evenly from its first to its last."""
    int8: bool = False
    """Multiply in 8-bit integers: faster on a CPU with VNNI, and less exact."""

    @property
    def reads_in_stages(self) -> bool:
        return self.words

    def encoding(self) -> dict[str, Any]:
        own = {"prompt", "max_tokens", "int8", "passage_tokens", "most_passages"}
        return self.model_dump(include=own) | {"chunked": False}


class Combinable(Pretrained):
    with_tfidf: bool = False
    """Combine its reading of the shortened text with a linear model's of the whole document."""


class Embed(Combinable):
    """A frozen model's vectors, and a head trained on them."""

    kind: Literal["embed"]
    pooling: Literal["first", "mean"] | None = None
    """The first token's vector, or the mean over tokens. By default what its makers state, or else the mean."""
    prompt: str | None = None
    """What stands before each text. By default what its makers state."""
    head: Literal["xgboost", "linear"] = "xgboost"
    """XGBoost with its defaults, or logistic regression with its penalty chosen on dev."""
    chunks: Literal["mean", "max", "attention"] | None = None
    """Read a text past the model's limit in chunks, and pool them this way. Use it with `full`."""
    int8: bool = False
    """Multiply in 8-bit integers: faster on a CPU with VNNI, and less exact."""

    def encoding(self) -> dict[str, Any]:
        """The settings that its vectors depend on."""
        own = {"pooling", "prompt", "max_tokens", "int8"}
        return self.model_dump(include=own) | {"chunked": self.chunks is not None}


class Finetune(Combinable):
    """The whole model trained with AdamW, keeping the epoch that does best on dev."""

    kind: Literal["finetune"]
    epochs: PositiveInt = Training.epochs
    """Passes over the training documents."""
    learning_rate: PositiveFloat = Training.learning_rate
    """AdamW's rate."""
    batch_size: PositiveInt = Training.batch_size
    """Documents in a step."""
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = Training.dropout
    """Every dropout of the model. By default, its own."""
    weight_decay: NonNegativeFloat = Training.weight_decay
    """AdamW's decay."""
    schedule: Literal["constant", "linear"] = Training.schedule
    """A constant rate, or a linear fall after a warm-up of a tenth."""
    max_grad_norm: PositiveFloat = Training.max_grad_norm
    """Where the gradient's norm is clipped."""
    trained_layers: PositiveInt | None = Training.trained_layers
    """Train only so many of the top layers, which is faster: the rest then read each text once. By default, all."""
    cuda_graphs: bool = Training.cuda_graphs
    """On a GPU, replay each step as a CUDA graph. Not yet tried on one. It has no effect on a CPU."""

    rule: ClassVar[str] = "finetune"


class Tfidf(AnyKind):
    """Linear heads on the TF-IDF of words, word pairs and runs of characters: the reference without a model."""

    kind: Literal["tfidf"]


KINDS: dict[str, type[AnyKind]] = {"mix": Mix, "embed": Embed, "finetune": Finetune, "tfidf": Tfidf}


def _with_kind(given: Any) -> Any:
    given = {"kind": given} if isinstance(given, str) else given
    if not isinstance(given, dict):
        return given
    kind = str(given.get("kind", ""))
    if kind not in KINDS:
        raise ValueError(f"{f'unknown kind {kind!r}' if kind else '`kind` is missing'}. {suggest(kind, KINDS)}")
    return {"name": kind, **given}


Classifier = Annotated[Mix | Embed | Finetune | Tfidf, Field(discriminator="kind"), BeforeValidator(_with_kind)]


def load_classifier(settings: dict[str, Any]) -> AnyKind:
    return KINDS[settings["kind"]](**settings)
