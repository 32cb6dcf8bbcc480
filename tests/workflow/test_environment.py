import tomllib

import yaml
from studies import ROOT

RENAMED = {"matplotlib-base": "matplotlib", "pytorch": "torch"}
NOT_IN_JOBS = ("snakemake", "cyclopts", "psutil", "xgboost-cpu")


def test_the_conda_environment_asks_for_the_packages_own_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {each.partition(";")[0] for each in project["dependencies"] if not each.startswith(NOT_IN_JOBS)}
    _python, *conda, _pip, pip = yaml.safe_load((ROOT / "envs/longstory.yaml").read_text())["dependencies"]
    named = [each.partition(">") for each in conda + pip["pip"]]
    assert {RENAMED.get(name, name) + sign + rest for name, sign, rest in named} == wanted
