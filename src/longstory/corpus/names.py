"""What people call their columns, the parts of a split, and settings."""

import codecs
import re
import unicodedata

from longstory.errors import LongstoryError

TEXT_NAMES = ("text", "texts", "document", "content", "body", "article", "review", "message", "sentence")
TITLE_NAMES = ("title", "subject", "headline", "heading")
LABEL_NAMES = ("label", "labels", "class", "category", "target", "sentiment", "topic", "tag", "tags")
OPTIONAL = ("id", "group", "summary", "extract", "fold", "split")
ANNOTATED = "annotated."  # before the name of a question that annotators answered

PARTS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validate", "validation"), "dev"),
    **dict.fromkeys(("eval", "evaluation"), "dev"),
    **dict.fromkeys(("test", "testing", "tst", "holdout", "heldout"), "test"),
}

BOOKKEEPING = re.compile(
    r"^_|^unnamed|^(row|no|nr|number|source|project|batch|version|page|lang|language|locale)$|(_at|_by)$"
    r"|(^|_)(id|ids|idx|index|uuid|guid|hash|url|link|path|file|filename|date|time|timestamp|year|created|updated"
    r"|annotator|annotators|reviewer|labeler|labeller|rater|coder|worker|user|username|author|session|status"
    r"|pred|predicted|prediction|predictions|suggested|suggestion|suggestions|confidence|agreement)(_|$)"
)


def plain(name: str) -> str:
    """A name as it is compared: without case or padding."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def words(name: str) -> list[str]:
    """Of review_text, ReviewText or review.text alike."""
    return re.findall(r"[^\W_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def part_of(name: str) -> str | None:
    """The part of a split that a name such as Training, news-test or devset stands for."""
    parts = {
        PARTS.get(re.sub(r"(sets?|data)?\d*$", "", word)) for word in words(re.sub(r"(?i)(?<=ld)[-_ ]out", "out", name))
    }
    parts.discard(None)
    return parts.pop() if len(parts) == 1 else None


def is_bookkeeping(name: str) -> bool:
    """Whether a column says where a row came from, who handled it or what a model made of it."""
    found = words(name := name.removeprefix("meta.").removeprefix("metadata."))
    if found[1:] in (["id"], ["index"]) and found[0] in LABEL_NAMES:
        return False
    return bool(BOOKKEEPING.search("_" * name.startswith("_") + "_".join(found))) or plain(name) in OPTIONAL


def known_encoding(name: str) -> str:
    """Python's own name for it."""
    try:
        "".encode(name)
    except LookupError:
        raise LongstoryError(f"{name!r} is no encoding. Give one such as utf-8, cp1250 or shift_jis.") from None
    return codecs.lookup(name).name


def option(name: str, value: str) -> str:
    """A mend as both the commands and a study file take it, since they share their readers."""
    typed = (
        f"--ignore {name}" if value == "false" and name != "several_labels" else f"--{name.replace('_', '-')} {value}"
    )
    return f"{typed} (in a study file, `{name}: {value}`)"
