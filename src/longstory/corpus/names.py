"""What people call their columns and the parts of a split."""

import unicodedata


def plain(name: str) -> str:
    """A name as it is compared: without case or padding."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


TEXT_NAMES = ("text", "texts", "document", "content", "body", "article", "review", "message", "sentence")
LABEL_NAMES = ("label", "labels", "class", "category", "target", "sentiment", "topic", "tag", "tags")
OPTIONAL = ("id", "group", "summary", "extract", "fold", "split")

PARTS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "tst", "holdout", "heldout"), "test"),
}
