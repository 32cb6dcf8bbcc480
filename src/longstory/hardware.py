"""What this machine has, found without importing torch."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout


@cache
def best_precision() -> Literal["fp32", "bf16"]:
    """bf16 where the hardware has instructions for it: emulated, it is slower than fp32."""
    if gpus() and (capabilities := _ask_nvidia("compute_cap")):
        return "bf16" if min(map(float, capabilities)) >= 8 else "fp32"
    cpu = Path("/proc/cpuinfo")
    flags = set(cpu.read_text().split()) if cpu.exists() else set()
    return "bf16" if flags & {"avx512_bf16", "amx_bf16"} else "fp32"


def gpus() -> list[str]:
    """The devices that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in visible.split(",") if name and not name.startswith("-")]
    return _ask_nvidia("uuid")


@cache
def _ask_nvidia(field: str) -> list[str]:
    if not shutil.which("nvidia-smi") or version("torch").endswith("+cpu"):
        return []
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []


@contextmanager
def a_gpu_of_its_own(locks: Path) -> Iterator[None]:
    """Of several GPUs, wait for a free one and hide the rest. A scheduler shows a job its own alone."""
    devices = gpus()
    if len(devices) < 2:
        yield
        return
    for device in cycle(devices):
        try:
            held = FileLock(locks / f"{socket.gethostname()}-{device.replace('/', '-')}.lock").acquire(timeout=0.1)
        except Timeout:
            continue
        with held:
            os.environ["CUDA_VISIBLE_DEVICES"] = device
            yield
        return
