"""Run a study in the conda environment of envs/. Needs `conda` on the path."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from small_study import predictions, write_study

ENVIRONMENTS = Path(__file__).resolve().parents[1] / ".snakemake/conda"

with tempfile.TemporaryDirectory() as root:
    folder = write_study(Path(root, "study"))
    options = ["--software-deployment-method", "conda", "--conda-prefix", ENVIRONMENTS]
    subprocess.run([Path(sys.executable).with_name("longstory"), "run", "study.yaml", *options], cwd=folder, check=True)
    print(f"The study made {len(predictions(folder)):,} predictions with:")
    print(json.loads((folder / "results/check/study.json").read_text())["libraries"])
