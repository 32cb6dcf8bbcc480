"""Without a GPU, a stand-in for CUDA's capture holds the step to the same rules."""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import tiny
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from longstory.neural import finetune, forward, resume
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.finetune import FineTuner
from longstory.neural.settings import Training
from longstory.neural.trainer import Trainer

TRAINING = Training(epochs=3, learning_rate=2e-3, batch_size=4, schedule="linear", max_grad_norm=0.3, cuda_graphs=True)
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice(tiny.WORDS.split(), words)) for words in RNG.integers(0, 55, 30)]
LABELS = RNG.integers(0, 3, 30)


class Graph(TorchDispatchMode):
    """Capture changes no tensor, and refuses to wait for one. Replay runs no Python of the captured code."""

    def __init__(self):
        super().__init__()
        self.calls, self.before = [], []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags) or (
            op is torch.ops.aten.index.Tensor and all(index.dtype == torch.int64 for index in args[1])
        ), f"{op} waits for the device"
        assert op is not torch.ops.aten.lift_fresh.default, "a tensor is made from the host's memory"
        for argument, value in zip(op._schema.arguments, args, strict=False):
            if argument.alias_info and argument.alias_info.is_write:
                self.before += [(tensor.data, tensor.detach().clone()) for tensor in tree_leaves(value)]
        result = op(*args, **kwargs or {})
        if op.namespace == "aten" and not op.is_view:
            self.calls.append((op, args, kwargs or {}, result))
        return result

    def __exit__(self, *error):
        super().__exit__(*error)
        for tensor, values in reversed(self.before):
            tensor.copy_(values)

    @torch.no_grad()
    def replay(self):
        for op, args, kwargs, result in self.calls:
            for held, fresh in zip(tree_leaves(result), tree_leaves(op(*args, **kwargs)), strict=True):
                if held is not None and held is not fresh:
                    held.data.copy_(fresh)


@pytest.fixture
def captured(monkeypatch):
    """The graphs that are captured from here on."""
    made, capture = [], torch.cuda.CUDAGraph if torch.cuda.is_available() else Graph
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: made.append(capture()) or made[-1])
    if capture is Graph:
        for name in ("Stream", "current_stream", "graph_pool_handle"):
            monkeypatch.setattr(torch.cuda, name, Mock())
        monkeypatch.setattr(torch.cuda, "stream", nullcontext)
        monkeypatch.setattr(torch.cuda, "graph", lambda graph, pool, stream: graph)
        monkeypatch.setattr(finetune, "can_record", lambda trainer: True)
        monkeypatch.setattr(forward, "beats_mkl", lambda: False)
    return made


def tuner(folder, family="bert", precision="fp32", **settings):
    checkpoint = Checkpoint(str(tiny.encoder(folder / "model", family, limit=48)))
    return FineTuner(checkpoint, replace(TRAINING, **settings), precision=precision)


def probabilities(tuner, **options):
    tokens = tuner.tokenize(TEXTS)
    tuned = tuner.fit(tokens, LABELS, classes=3, seed=0, class_weights=np.array([1.0, 5.0, 0.5]), **options)
    return tuned.predict_proba(tokens)


def losses(tuner, batches, seeds, rate):
    tokens, shares = tuner.tokenize(TEXTS), np.float32([0.1, 0.2, 0.3, 0.4])
    trainer, step = tuner.trainer(tuner.untrained(3, seed=0), tokens, seed=0)
    with trainer.training():
        found = [step(tokens[b], LABELS[b], shares, seed, rate) for b, seed in zip(batches, seeds, strict=True)]
    return torch.stack(found).cpu().numpy()


@pytest.mark.parametrize(
    ("family", "decay"), [("bert", 0.0), ("distilbert", 0.0), ("roberta", 0.5), ("albert", 0.0), ("bert", 0.5)]
)
def test_replayed_steps_train_the_model_that_ordinary_steps_do(captured, tmp_path, family, decay):
    settings = {"family": family, "dropout": 0.0, "weight_decay": decay}
    expected = probabilities(tuner(tmp_path, cuda_graphs=False, **settings))
    assert not captured
    np.testing.assert_allclose(probabilities(tuner(tmp_path, **settings)), expected, atol=1e-4)
    assert 2 < len(captured) < 12  # of 24 steps


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("bf16", 0.02)])
def test_each_replayed_step_has_the_ordinary_loss(captured, tmp_path, precision, tolerance):
    batches = np.random.default_rng(0).integers(0, 30, (12, 4))
    ours, expected = (
        losses(tuner(tmp_path, precision=precision, dropout=0.0, cuda_graphs=on), batches, range(12), 2e-3)
        for on in (True, False)
    )
    np.testing.assert_allclose(ours, expected, atol=tolerance)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_replay_draws_its_dropout_from_the_steps_seed(captured, tmp_path, precision):
    first, second, third, again = losses(tuner(tmp_path, precision=precision), [np.arange(4)] * 4, [1, 2, 3, 1], 0.0)
    assert len(captured) == 1
    assert len({first, second, third}) == 3
    assert again == first


def test_a_killed_training_resumes_with_new_graphs(captured, tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    ours = tuner(tmp_path)
    dev = ours.tokenize(["good"])
    with pytest.raises(ZeroDivisionError):
        probabilities(ours, dev=dev, judge=Mock(side_effect=[1, ZeroDivisionError]), workdir=tmp_path)
    resumed = probabilities(ours, dev=dev, judge=Mock(side_effect=[2, 3]), workdir=tmp_path)
    np.testing.assert_allclose(resumed, probabilities(ours), atol=1e-5)


@pytest.mark.parametrize("call", [1, 2, 3, 4], ids=["first step", "its capture", "another shape", "its capture too"])
def test_a_graph_that_memory_cannot_hold_gives_way_to_ordinary_steps(captured, tmp_path, monkeypatch, call):
    expected = probabilities(tuner(tmp_path, dropout=0.0, cuda_graphs=False))
    add_gradients, calls = Trainer.add_gradients, []

    def scarce(*arguments):
        calls.append(add_gradients(*arguments))
        if len(calls) == call:
            if torch.cuda.is_available():
                torch.empty(2**40, device="cuda")  # the allocator's own error, which a capture must survive
            raise torch.OutOfMemoryError
        return calls[-1]

    monkeypatch.setattr(Trainer, "add_gradients", scarce)
    np.testing.assert_allclose(probabilities(tuner(tmp_path, dropout=0.0)), expected, atol=1e-4)
    assert len(captured) == call // 2


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_the_setting_changes_nothing_on_a_cpu(tmp_path):
    np.testing.assert_array_equal(probabilities(tuner(tmp_path)), probabilities(tuner(tmp_path, cuda_graphs=False)))


@pytest.mark.parametrize("fault", [lambda x: x.sum().item(), lambda x: x[x > 0], lambda x: x + torch.tensor([1.0])])
def test_the_stand_in_refuses_what_capture_would(fault):
    values = torch.ones(3)
    with pytest.raises(AssertionError), Graph():
        fault(values)
