"""Every benchmark that has a stock way beside it, each in a process of its own. Fails if a floor is missed."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from longstory.hardware import best_precision

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="smaller inputs and fewer rounds")
parser.add_argument("--precision", choices=["fp32", "bf16"], default=best_precision())
args = parser.parse_args()

neural = f"--precision {args.precision}"
ROWS = [  # a command, then its options in a full run and in a quick one
    ("new_documents.py", "--accuracy", "--timed 50 --rounds 2"),
    ("first_model.py", "--whole", ""),
    (f"study.py {neural}", "--documents 2000 --rounds 1", "--documents 1200 --rounds 1"),
    (f"finetuning.py {neural}", "--rounds 5 --steps 3", "--rounds 3 --steps 2"),
    # Longstory samples in fp32 on any machine.
    ("generation.py --precision fp32", "--rounds 2", "--documents 8 --batch-sizes 2 --rounds 1 --compare 1"),
    (f"encoding.py {neural}", "--rounds 5", "--texts 32 --batch-sizes 1 4 --rounds 3"),
    ("text_guide.py", "--rounds 3", "--rounds 2"),
    ("resampling.py", "--repeats 3", "--repeats 2"),
    ("ends.py", "", ""),
    ("readers.py", "--documents 20000", "--documents 5000"),
]

started, missed = time.monotonic(), []
for command, full, quick in ROWS:
    script, *options = f"{command} {quick if args.quick else full}".split()
    print("\n==", script, *options, flush=True)
    command = [sys.executable, "-u", Path(__file__).with_name(script), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as row:
        for line in row.stdout:
            print(line, end="", flush=True)
            missed += [script] * ("MISSED" in line)
    if row.returncode:
        sys.exit(f"{script} failed.")
print(f"\nThat took {(time.monotonic() - started) / 60:.1f} minutes.")
if missed:
    sys.exit(f"A floor was missed in {', '.join(missed)}.")
print("Every floor is met.")
