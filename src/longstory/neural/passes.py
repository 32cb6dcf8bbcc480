"""How many tokens go through a model at once: fewer, each time that memory runs out."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

from longstory.errors import LongstoryError
from longstory.neural.device import attention_for_any_shape, keep_freed_memory
from longstory.neural.tokens import Tokens
from longstory.progress import log

Result = TypeVar("Result")

# On a CPU larger passes gain little and take more memory; a GPU needs enough work to fill it.
TOKENS_TO_READ = {"cpu": 2048, "gpu": 32768}
TOKENS_TO_TRAIN = {"cpu": 4096, "gpu": 16384}


class Passes:
    """Splits texts into passes of at most `size` tokens, padding counted. A longer text goes alone."""

    def __init__(self, size: int) -> None:
        self.size = size
        keep_freed_memory()

    def run(self, counts: np.ndarray, work: Callable[[list[slice]], Result]) -> Result:
        """Calls `work` on the passes over texts sorted longest first, and afresh if memory runs out."""
        while True:
            passes = self._split(counts)
            try:
                with attention_for_any_shape():
                    return work(passes)
            except torch.OutOfMemoryError:
                shared = [int(counts[texts.start]) * len(counts[texts]) for texts in passes if len(counts[texts]) > 1]
            if not shared:
                raise LongstoryError(
                    f"The GPU's memory cannot hold one text of {counts[0]:,} tokens.\n"
                    "Choose a smaller model or budget, or a GPU with more free memory."
                )
            self.size = max(shared) // 2
            log.info(f"Out of GPU memory: going on with {self.size:,} tokens at once.")

    @torch.inference_mode()
    def map(self, read: Callable[[Tokens], torch.Tensor], tokens: Tokens, width: int) -> np.ndarray:
        """The row of `width` numbers that `read` gives for each text, in the texts' order."""
        order = tokens.longest_first()
        rows = np.empty((len(tokens), width), np.float32)

        def work(passes: list[slice]) -> None:
            if passes:
                # Copied so that a row does not keep alive the hidden states that it is a view of.
                parts = [read(tokens[order[texts]]).to(torch.float32, copy=True) for texts in passes]
                rows[order] = torch.cat(parts).cpu().numpy()

        self.run(tokens.counts[order], work)
        return rows

    def _split(self, counts: np.ndarray) -> list[slice]:
        passes, start = [], 0
        while start < len(counts):
            stop = min(start + max(self.size // int(counts[start]), 1), len(counts))
            passes.append(slice(start, stop))
            start = stop
        return passes
