"""Training steps replayed as CUDA graphs, so that the host launches one graph and not a thousand kernels."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from longstory.errors import LongstoryError
from longstory.neural.device import send
from longstory.neural.dropout import DrawnDropout
from longstory.neural.forward import Packed
from longstory.neural.layout import LENGTH_STEP, Block, Layout, Shape, round_up
from longstory.neural.tokens import Tokens
from longstory.neural.trainer import Trainer

SIZES = 8  # of a full batch; each costs a capture, and fewer would mean more spare rows

Work = Callable[[], object]


class Recorder:
    """Runs work once, and returns what runs its kernels again on the same memory."""

    def __init__(self) -> None:
        # Graphs may share a pool in any order, since none runs beside another or leaves a result there.
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def __call__(self, work: Work) -> Work:
        # Capture needs a warm-up on a side stream, and itself runs nothing. So the warm-up is the real step.
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*capturable=True")
            work()
        torch.cuda.current_stream().wait_stream(self.stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream):
            work()
        return graph.replay


def can_record(trainer: Trainer) -> bool:
    return trainer.device.type == "cuda" and isinstance(trainer.forward, Packed)


class Graphs:
    """Takes the steps of a `trainer`, on texts of at most `longest` tokens, with a graph for each shape."""

    def __init__(self, trainer: Trainer, longest: int) -> None:
        assert isinstance(trainer.forward, Packed)
        self.trainer, self.forward, self.length = trainer, trainer.forward, round_up(longest, LENGTH_STEP)
        self.record, self.loss = Recorder(), torch.zeros((), device=trainer.device)
        self.graphs: dict[Shape, tuple[list[Tensor], Work]] = {}

    def step(self, batch: Tokens, labels: np.ndarray, shares: np.ndarray, seed: int, rate: float) -> Tensor:
        """As `Trainer.step`, but with torch's own dropout, and always in one pass."""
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
        else:
            try:
                self.graphs[shape] = inputs, self.record(partial(self._work, layout, *others))
            except torch.OutOfMemoryError:
                raise LongstoryError(
                    f"The GPU's memory cannot hold a graph for {len(batch)} texts of {self.length:,} tokens.\n"
                    "Turn `cuda_graphs` off, or lower `batch_size`."
                ) from None
        return self.loss.clone()

    def _work(self, layout: Layout, labels: Tensor, shares: Tensor, rate: Tensor) -> None:
        for group in self.trainer.optimizer.param_groups:
            group["capturable"] = True
        self.trainer.optimizer.zero_grad(set_to_none=False)  # all graphs write to the same gradients
        self.loss.copy_(self.trainer.add_gradients(self.forward.classify(layout, DrawnDropout()), labels, shares))
        self.trainer.update(rate)
