"""Every benchmark, each in a process of its own. `--quick` makes them smaller."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from longstory.hardware import best_precision, gpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true")
parser.add_argument("--precision", choices=["fp32", "bf16"], default=best_precision())
args = parser.parse_args()

neural = f"--precision {args.precision}"
ROWS = {  # the options of a full run, and what a quick one adds
    "study": ("", "--documents 1000 --rounds 1"),
    "finetuning": (f"{neural} --rounds 5", "--rounds 3"),
    "generation": (f"{neural} --device {'cuda' if gpus() else 'cpu'}", "--batch-sizes 2 --rounds 1"),
    "encoding": (neural, ""),
    "text_guide": ("", "--rounds 1"),
    "resampling": ("", ""),
}

for name, (options, quick) in ROWS.items():
    print(f"\n== {name}", flush=True)
    command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *options.split(), *quick.split() * args.quick]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"{name} failed.")
    print(f"  peak memory of the largest process, ours or stock: {usage.ru_maxrss / 2**20:.1f} GB")
