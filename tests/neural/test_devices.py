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
ON_PRETEND = [
    *(
        f"architectures.py::test_each_layers_vectors_are_those_of_transformers_whatever_came_before[{case}]"
        for case in ("albert-fp32-2e-05", "xlm-roberta-bf16-0.1")
    ),
    "architectures.py::test_it_is_fine_tuned_into_a_classifier_that_transformers_opens[qwen3]",
    "encode.py::test_texts_keep_their_order_when_some_are_tokenized_ahead",
    "recipe.py::test_limit_prompt_pooling_dense_and_normalize_are_followed[weightedmean-False-bert]",
    "finetune.py::test_loss_and_gradients_are_the_stock_models[0.0-fp32-1e-05-albert]",
    "finetune.py::test_the_top_layer_alone_gets_the_stock_models_gradients[bert]",
    "encode.py::test_int8_is_near_transformers_with_or_without_the_instructions_and_whatever_the_batch[fp32-bert]",
    "finetune.py::test_a_killed_training_resumes_to_the_same_bits[scores1-bert-bf16]",
    *(
        f"generate_search.py::test_every_architecture_gives_the_tokens_of_generate[{family}]"
        for family in ("t5", "blenderbot-small")
    ),
    "devices.py::test_a_tensor_left_on_the_cpu_is_refused",
]


def python(*arguments):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)


def test_the_neural_tests_pass_on_a_pretend_device():
    done = python("-m", "pytest", "-p", "pretend_gpu", "-q", *(f"tests/neural/test_{test}" for test in ON_PRETEND))
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{len(ON_PRETEND)} passed" in done.stdout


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
