"""What this machine has, found without importing torch."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Sequence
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
def a_gpu(seats: Sequence[str], locks: Path) -> Iterator[None]:
    """Wait for a free seat, and hide all GPUs but that seat's. A scheduler shows a job its own alone."""
    if not seats or len(gpus()) < 2:
        yield
        return
    for number, device in cycle(enumerate(seats)):
        name = f"{socket.gethostname()}-{device.replace('/', '-')}-{number}.lock"
        try:
            held = FileLock(locks / name).acquire(timeout=0.1)
        except Timeout:
            continue
        with held:
            os.environ["CUDA_VISIBLE_DEVICES"] = device
            yield
        return


def threads_at(count: int) -> dict[str, str]:
    """The environment variables that hold libraries to so many threads."""
    return {f"{library}_NUM_THREADS": str(count) for library in ("OMP", "MKL", "OPENBLAS", "RAYON")}
