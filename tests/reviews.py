"""Made-up reviews whose label can be read from a few words, at a known place."""

import numpy as np
import pandas as pd

FILLER = [
    "the",
    "a",
    "an",
    "and",
    "or",
    "but",
    "of",
    "to",
    "in",
    "on",
    "at",
    "for",
    "with",
    "by",
    "from",
    "as",
    "is",
    "was",
    "it",
    "this",
    "that",
    "film",
    "movie",
    "story",
    "plot",
]
CUES = {"pos": ["good", "great", "fine", "best", "love"], "neg": ["bad", "awful", "poor", "worst", "hate"]}


def reviews(count=120, *, words=60, where=(0.8, 1.0), cues=3, seed=0):
    """`cues` words of a review's class stand between the shares `where` of its length."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        label = ["pos", "neg"][number % 2]
        text = rng.choice(FILLER, words + rng.integers(10)).tolist()
        for place in rng.choice(np.arange(*(int(share * len(text)) for share in where)), cues, replace=False):
            text[place] = rng.choice(CUES[label])
        text = [word + "." * (place % 7 == 6) for place, word in enumerate(text)]
        rows.append({"id": f"r{number}", "text": " ".join(text), "label": label})
    return pd.DataFrame(rows)


def noise(count=300, *, seed=0):
    """Texts of many rare words with labels that mean nothing: whatever leaks shows as skill."""
    rng = np.random.default_rng(seed)
    texts = [
        " ".join(f"w{word}" + "." * (rng.random() < 0.2) for word in rng.integers(600, size=80)) for _ in range(count)
    ]
    return pd.DataFrame({"text": texts, "label": rng.permutation(["a", "b"] * (count // 2))})


TOPICS = {"sport": ["sport", "one"], "market": ["market", "two"], "music": ["music", "three"]}


def stories(count=120, *, seed=0):
    """Each has any number of topics, with four words of each in its latter half."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(count):
        text, topics = rng.choice(FILLER, 60).tolist(), [topic for topic in sorted(TOPICS) if rng.random() < 0.4]
        for place, topic in zip(rng.permutation(range(30, 60)), topics * 4, strict=False):
            text[place] = rng.choice(TOPICS[topic])
        text = [word + "." * (place % 7 == 6) for place, word in enumerate(text)]
        rows.append({"id": f"s{number}", "text": " ".join(text), "label": topics})
    return pd.DataFrame(rows)
