"""Finds an extractive summary in its source."""

import re
from bisect import bisect_left
from itertools import pairwise

import numpy as np

from longstory.characters import sentence_starts

# Word by word, any paraphrase could be found.
FEWEST_WORDS = 4


def locate(extract: str, text: str) -> list[int] | None:
    """The spans of `text` that make up `extract`, flat and in order, or None if a part is not there.

    White space and case are ignored.
    """
    if not extract.strip():
        return []
    source = _squeeze(text)
    places = np.flatnonzero(~np.strings.isspace(np.frombuffer(text.encode("utf-32-le"), "<U1")))
    spans: list[tuple[int, int]] = []
    edges = pairwise([0, *sentence_starts(extract), len(extract)])
    sentences = [line for start, end in edges for line in extract[start:end].splitlines() if line.strip()]

    def starts_word(at: int) -> bool:
        return places[at] == 0 or not text[places[at] - 1].isalnum()

    def take(pieces: list[str]) -> int:
        """Adds the longest run of leading pieces that the source holds, and says how many those are."""
        count = bisect_left(range(len(pieces)), True, key=lambda n: "".join(pieces[: n + 1]) not in source)
        if passage := "".join(pieces[:count]):
            after = spans[-1][1] if spans else 0
            starts = [match.start() for match in re.finditer(re.escape(passage), source)]
            start = max(starts, key=lambda at: (starts_word(at), at >= after))
            spans.append((start, start + len(passage)))
        return count

    squeezed, done = [_squeeze(sentence) for sentence in sentences], 0
    while done < len(sentences):
        if count := take(squeezed[done:]):
            done += count
            continue
        # Passages that were joined with no full stop between them.
        words = [_squeeze(word) for word in sentences[done].split()]
        while words:
            count = take(words)
            if count < FEWEST_WORDS:
                return None
            words = words[count:]
        done += 1

    flat: list[int] = []
    for first, last in sorted(spans):
        start, end = int(places[first]), int(places[last - 1]) + 1
        if flat and start < flat[-1]:
            flat[-1] = max(flat[-1], end)
        else:
            flat += start, end
    return flat


def _squeeze(text: str) -> str:
    """Lower case with no white space, one character for each that remains."""
    return "".join(text.replace("İ", "i").lower().replace("ς", "σ").split())
