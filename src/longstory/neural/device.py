"""Where a model runs, in which precision, and how its tensors get there."""

import ctypes
import platform
import warnings
from contextlib import AbstractContextManager
from typing import Literal

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from longstory.hardware import check_gpus

Precision = Literal["fp32", "bf16"]

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # mallopt(3)


def choose_device() -> torch.device:
    """CUDA where there is one, the CPU otherwise. A GPU that torch cannot use is an error."""
    check_gpus(gpu_fault)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gpu_fault() -> str:
    """Why torch cannot compute on the GPU; or nothing, if it can. It may list a card that it has no kernels for."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:  # the latter from a build without CUDA
        if "out of memory" not in str(error):  # a card that is full now may have room later
            return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    return ""


def kind_of(device: torch.device) -> Literal["cpu", "gpu"]:
    return "cpu" if device.type == "cpu" else "gpu"


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def dtype_of(precision: Precision) -> torch.dtype:
    return torch.bfloat16 if precision == "bf16" else torch.float32


def send(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """The array on the device. A copy from pinned memory does not wait for the work that is queued there."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def attention_for_any_shape() -> AbstractContextManager[None]:
    """Rules out cuDNN's attention, which torch prefers on recent GPUs, and which plans anew for every shape."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def keep_freed_memory() -> None:
    """Has this process's malloc reuse what a layer frees. Given back, each page costs the next layer a fault."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
