"""What this machine has, found without importing torch."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from longstory.errors import LongstoryError
from longstory.progress import log


@cache
def best_precision() -> Literal["fp32", "bf16"]:
    """bf16 where the hardware has instructions for it: emulated, it is slower than fp32."""
    if gpus() and not _built_for_cpu() and (capabilities := _ask_nvidia("compute_cap")):
        return "bf16" if min(map(float, capabilities)) >= 8 else "fp32"
    return "bf16" if cpu_flags() & {"avx512_bf16", "amx_bf16"} else "fp32"


@cache
def cpu_flags() -> set[str]:
    """With its maker's name."""
    cpu = Path("/proc/cpuinfo")
    return set(cpu.read_text().split()) if cpu.exists() else set()


def gpus() -> list[str]:
    """The devices that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in visible.split(",") if name and not name.startswith("-")]
    return listed if (listed := _ask_nvidia("uuid")) and not _built_for_cpu() else []


def _fault_in_another_process() -> str:
    """So that this one neither imports torch nor starts CUDA, which does not survive a fork."""
    code = "from longstory.neural.device import gpu_fault; print(gpu_fault())"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False).stdout.strip()


@cache
def check_gpus(find_fault: Callable[[], str] = _fault_in_another_process) -> None:
    """Raises LongstoryError if the driver lists a GPU that torch cannot use. Warns if torch is built for CPUs."""
    hidden = "CUDA_VISIBLE_DEVICES" in os.environ and not gpus()
    if hidden or not (names := _ask_nvidia("name")):
        return
    mend = "install a build of torch for this card and driver (pytorch.org/get-started)"
    if _built_for_cpu():
        log.warning(f"Models run on the CPU, since this torch is built without CUDA. To use the {names[0]}, {mend}.")
    elif fault := find_fault():
        raise LongstoryError(
            f"torch {version('torch')} cannot use the {names[0]}, with driver {_ask_nvidia('driver_version')[0]}: "
            f"{fault}.\nUpdate the driver, or {mend}. To run on the CPU, set CUDA_VISIBLE_DEVICES=-1."
        )


def _built_for_cpu() -> bool:
    return version("torch").endswith("+cpu")


@cache
def _ask_nvidia(field: str) -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.strip().splitlines() if answer.returncode == 0 else []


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
