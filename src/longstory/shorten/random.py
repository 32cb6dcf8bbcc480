"""Random sentences: the control that a strategy must beat to show that its choice matters."""

import zlib
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt

from longstory.characters import Spans
from longstory.shorten.ruler import Measured
from longstory.shorten.sentences import Sentences
from longstory.shorten.strategy import Strategy


@dataclass(kw_only=True, repr=False, eq=False)
class RandomSentences(Strategy):
    """Keeps sentences drawn at random, in the document's order."""

    seed: NonNegativeInt = 0
    """With the document itself, this decides the draw."""

    def select(self, document: Measured, budget: int) -> Spans:
        sentences = Sentences(document)
        rng = np.random.default_rng([self.seed, zlib.crc32(document.text.encode())])
        return sentences.keep(rng.permutation(len(sentences)), budget)
