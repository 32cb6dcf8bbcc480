"""What can be checked of the GPU's path without a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from longstory.neural.device import choose_device

ROOT = Path(__file__).parents[2]
# Every operation on the pretend device goes through Python, so one test stands for each path.
ON_PRETEND = {
    "architectures": ["(each_layers and fp32)", "(fine_tuned and (albert or qwen3 or big_bird))"],
    "finetune": ["(loss_and_gradients and 1e-12 and not roberta)", "(resumes and scores1 and bf16)"],
    "generate_search": ["(every_architecture_gives and not mt5 and (t5 or xlm or mbart))", "(any_mix and 13)"],
    "devices": ["left_on_the_cpu"],
}


def python(*arguments):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)


def test_the_neural_tests_pass_on_a_pretend_device():
    files = [f"tests/neural/test_{name}.py" for name in ON_PRETEND]
    chosen = " or ".join(test for tests in ON_PRETEND.values() for test in tests)
    done = python("-m", "pytest", "-p", "pretend_gpu", "-p", "no:cacheprovider", "-q", "-k", chosen, *files)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_a_tensor_left_on_the_cpu_is_refused():
    if (device := choose_device()).type == "cpu":
        pytest.skip("runs on the pretend device, from the test above")
    ones = torch.ones(2, device=device)
    with pytest.raises(RuntimeError, match="devices"):
        ones + torch.ones(2)
    with pytest.raises((RuntimeError, TypeError), match="numpy"):
        ones.numpy()


def test_the_check_of_a_gpu_says_that_there_is_none_and_fails():
    done = python("checks/gpu.py")
    assert (done.returncode, done.stdout) == (1, "")
    assert "finds no GPU" in done.stderr
