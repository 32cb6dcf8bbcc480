import ast
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import yaml
from studies import ROOT

from longstory.cache.keys import sources

NOT_IN_JOBS = ("snakemake", "cyclopts", "psutil")


def test_the_conda_environment_asks_for_the_packages_own_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    python, _pip, pip = yaml.safe_load((ROOT / "envs/longstory.yaml").read_text())["dependencies"]
    assert pip["pip"] == [each for each in project["dependencies"] if not each.startswith(NOT_IN_JOBS)]
    wanted = (ROOT / ".python-version").read_text().strip()
    assert (python, project["requires-python"]) == (f"python={wanted}", f">={wanted}")


def test_make_names_the_python_that_it_needs_in_one_line(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".python-version").write_text("3.99\n")
    command = ["make", "--no-print-directory", "run", f"PYTHON={sys.executable}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode
    (line,) = (done.stdout + done.stderr).splitlines()
    assert "needs Python 3.99" in line


def test_the_neural_code_needs_only_what_a_bare_gpu_node_has():
    modules = sources(*(f"longstory.neural.{path.stem}" for path in ROOT.glob("src/longstory/neural/[!_]*.py")))
    assert {name for name in modules if "." not in name} <= {"numpy", "torch", "transformers"}
    for name in [*filter(lambda name: "." in name, modules), "longstory", "longstory.files", "longstory.progress"]:
        ast.parse(Path(find_spec(name).origin).read_text(), feature_version=(3, 12))
