"""`head` on documents of 10,000 words, beside itself on 500. The floor is twice the time, so a ratio of a half."""

from functools import partial

from timing import race, reviews

from longstory import Position
from longstory.study.classifier import ENGLISH

words = " ".join(reviews(20_000)[0]).split()
short, long = (
    [" ".join(words[start : start + size]) for start in range(0, 4_000_000, 10_000)] for size in (500, 10_000)
)
for budget in (128, 510):
    head = Position(budget=budget, unit="tokens", tokenizer=ENGLISH)
    head.transform(short[:9])
    print(f"{len(long)} documents to {budget} tokens")
    race(partial(head.transform, long), {"500 words": partial(head.transform, short)}, 5, floor=0.5, goal=1)
