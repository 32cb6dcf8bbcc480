"""Runs the neural tests and benchmarks on this machine's GPU, and prints the table for docs/gpu.md.

Needs pytest, hypothesis, SciPy, torch and transformers, and no network. Fails if a test or a benchmark does.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "src"))  # for a node where the package is not installed

import torch  # noqa: E402
import transformers  # noqa: E402

from longstory.errors import LongstoryError  # noqa: E402
from longstory.hardware import best_precision, threads_at  # noqa: E402
from longstory.neural.device import choose_device, device_name  # noqa: E402

TESTS = ["architectures", "encode", "finetune", "generate_search", "graphs"]  # the others fetch real models


def run(*arguments: str, **variables: str) -> list[str]:
    """Shows Python's output as it comes, and returns its lines."""
    print("\n==", *arguments, flush=True)
    path = os.pathsep.join(filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")]))
    environment, lines = os.environ | variables | {"PYTHONPATH": path}, []
    command = [sys.executable, "-u", *arguments]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            lines.append(line.rstrip())
    if process.returncode:
        sys.exit(f"That failed: python {' '.join(arguments)}")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased", help="to fine-tune and encode with")
    model, started = parser.parse_args().model, time.monotonic()
    try:
        device = choose_device()
    except LongstoryError as error:
        sys.exit(f"Error: {error}")
    if device.type != "cuda":
        sys.exit("Error: torch finds no GPU, so nothing was checked. Run this on a machine with an NVIDIA card.")

    files = [f"tests/neural/test_{name}.py" for name in TESTS]
    run("-m", "pytest", "-q", "--numprocesses", "4", "-k", "not real_model", *files, **threads_at(1))
    options = ["--model", model, "--precision", best_precision()]
    lines = run("benchmarks/finetuning.py", *options)
    lines += run("benchmarks/folds.py", *options, "--rounds", "2")
    lines += run("benchmarks/encoding.py", *options, "--pooling", "mean")
    lines += run("benchmarks/generation.py", "--compare", "8")

    print(f"\n{device_name(device)}, torch {torch.__version__}, transformers {transformers.__version__}\n")
    print("| Work | Stock | Longstory | Ratio to the fastest | Targets |\n|---|---|--:|--:|---|")
    print(*(line for line in lines if line.startswith("|")), sep="\n")
    print(f"\nThat took {(time.monotonic() - started) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
