"""Training steps replayed as CUDA graphs, so that the host launches one graph and not a thousand kernels."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from longstory.neural.device import attention_for_any_shape, send
from longstory.neural.dropout import DrawnDropout
from longstory.neural.forward import Packed
from longstory.neural.layout import LENGTH_STEP, Block, Layout, Shape, round_up
from longstory.neural.tokens import Tokens
from longstory.neural.trainer import Trainer
from longstory.progress import log

SIZES = 8  # of a full batch; each costs a capture, and fewer would mean more spare rows

Work = Callable[[], object]


class Recorder:
    """Captures work that it has run once, as CUDA asks, on a stream of its own."""

    def __init__(self) -> None:
        # Graphs may share a pool in any order, since none runs beside another or leaves a result there.
        self.stream, self.pool = side_stream(), torch.cuda.graph_pool_handle()

    def run(self, work: Work) -> None:
        self.stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self.stream):
                work()
        finally:
            torch.cuda.current_stream().wait_stream(self.stream)

    def capture(self, work: Work) -> Work:
        """Runs nothing, and returns what runs the work's kernels on the same memory."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream):
            work()
        return graph.replay


@cache
def side_stream() -> torch.cuda.Stream:
    """One for all trainings, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream()


def can_record(trainer: Trainer) -> bool:
    return trainer.device.type == "cuda" and isinstance(trainer.forward, Packed) and not trainer.forward.frozen


class Graphs:
    """Takes the steps of a `trainer`, on texts of at most `longest` tokens, with a graph for each shape."""

    def __init__(self, trainer: Trainer, longest: int) -> None:
        assert isinstance(trainer.forward, Packed)
        self.trainer, self.forward, self.length = trainer, trainer.forward, round_up(longest, LENGTH_STEP)
        self.recorder, self.loss = Recorder(), torch.zeros((), device=trainer.device)
        self.graphs: dict[Shape, tuple[list[Tensor], Work]] = {}
        self.fits = True

    def step(self, batch: Tokens, labels: np.ndarray, shares: np.ndarray, seed: int, rate: float) -> Tensor:
        """As `Trainer.step`, which takes over if memory cannot hold a whole batch, but with torch's own dropout."""
        if not self.fits:
            return self.trainer.step(batch, labels, shares, seed, rate)
        rows = round_up(len(batch.ids), len(batch) * self.length // SIZES)
        shape = Shape(rows, (Block(0, len(batch), self.length),))
        layout = self.forward.lay_out(batch, shape)
        others = [send(array, self.trainer.device) for array in (labels, shares, np.array(rate, np.float32))]
        inputs = [*layout.tensors, *others]
        torch.manual_seed(seed)  # a replay reads the generator afresh
        if shape in self.graphs:
            buffers, replay = self.graphs[shape]
            for buffer, values in zip(buffers, inputs, strict=True):
                buffer.copy_(values)
            replay()
            return self.loss.clone()
        work, loss = partial(self._work, layout, *others), None
        try:
            self.recorder.run(work)
            loss = self.loss.clone()
            self._allow_capture(True)
            self.graphs[shape] = inputs, self.recorder.capture(work)
        except torch.OutOfMemoryError:
            log.info("Out of GPU memory: going on without CUDA graphs.")
            self.fits, self.graphs = False, {}
        self._allow_capture(False)
        return self.step(batch, labels, shares, seed, rate) if loss is None else loss

    def _allow_capture(self, allowed: bool) -> None:
        """Fused AdamW runs the same kernels either way, but warns of a `capturable` step that is not captured."""
        for group in self.trainer.optimizer.param_groups:
            group["capturable"] = allowed

    def _work(self, layout: Layout, labels: Tensor, shares: Tensor, rate: Tensor) -> None:
        self.trainer.forget_gradients()
        with attention_for_any_shape():
            logits = self.forward.classify(layout, DrawnDropout())
        self.loss.copy_(self.trainer.add_gradients(logits, labels, shares))
        self.trainer.update(rate)
