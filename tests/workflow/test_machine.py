import os
import re
from contextlib import ExitStack, nullcontext
from importlib.metadata import version
from pathlib import Path
from unittest.mock import Mock

import pytest
import yaml
from reviews import reviews
from studies import ROOT, execute, longstory, saved, study

from longstory import hardware
from longstory.errors import LongstoryError
from longstory.hardware import a_gpu
from longstory.steps.requests import Load


def test_jobs_that_run_together_get_different_gpus_and_hand_them_back(tmp_path, monkeypatch):
    def take(jobs, seats=("3", "5")):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
        jobs.enter_context(a_gpu(seats, tmp_path))
        return os.environ["CUDA_VISIBLE_DEVICES"]

    with ExitStack() as long:
        assert take(long) == "3"
        for _ in range(2):
            with ExitStack() as short:
                assert take(short) == "5"
    with ExitStack() as sharing:
        assert [take(sharing, ["3", "5"] * 2) for _ in range(4)] == ["3", "5", "3", "5"]


def test_requests_grow_with_the_data_and_with_each_attempt(here):
    def ask(count, attempt):
        reviews(count, words=2000).to_parquet("documents.parquet")
        load = Load.of(["documents.parquet"], "shorten")
        return load.memory_mb("shorten", attempt), load.minutes("shorten", attempt)

    small, large, retried = ask(10, 1), ask(400, 1), ask(400, 2)
    assert small[0] < large[0] < retried[0]
    assert small[1] < large[1] < retried[1]


@pytest.mark.parametrize(("sharing", "expected"), [(1, "['0', '1', '2'] 1"), (2, "['0', '1', '0', '1'] 0")])
def test_jobs_that_share_gpus_are_counted_by_their_seats(sharing, expected, here):
    Path("Snakefile").write_text(f"include: {str(ROOT / 'Snakefile')!r}\nprint(seats(), gpu(None))\n")
    options = [saved(study(reviews(30), jobs_per_gpu=sharing)), "--snakefile", "Snakefile", "--dry-run"]
    assert expected in longstory("run", *options, "--resources", "gpu=2", env={"CUDA_VISIBLE_DEVICES": "0,1,2"}).stdout


def test_every_kind_of_neural_job_takes_its_seat_in_the_one_folder(here, tiny_encoder, tiny_summarizer):
    summary = {"kind": "abstractive", "model": tiny_summarizer, "generation": {"max_length": 4}}
    classifiers = [{"kind": "embed", "model": tiny_encoder}, {"kind": "finetune", "model": tiny_encoder, "epochs": 1}]
    settings = saved(study(reviews(12), strategies=[summary], classifiers=classifiers))
    longstory("run", settings, "--", "predictions", env={"CUDA_VISIBLE_DEVICES": "GPU-x,GPU-y"})  # which no machine has
    assert list(Path("results").rglob("gpus")) == [Path("results/logs/gpus")]


@pytest.fixture
def unusable_gpu(here):
    """The environment of a machine whose driver lists a card, which is not there for torch."""
    answers = {"name": "Tesla K80", "driver_version": "470.82", "compute_cap": "3.7", "uuid": "GPU-x"}
    cases = "".join(f"*={field}) echo {answer};; " for field, answer in answers.items())
    Path("nvidia-smi").write_text(f"#!/bin/sh\ncase $1 in {cases}esac\n")
    Path("nvidia-smi").chmod(0o755)
    return {"PATH": f"{here}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "GPU-x"}


@pytest.mark.skipif(version("torch").endswith("+cpu"), reason="such a build runs on the CPU by design")
def test_a_gpu_that_torch_cannot_use_stops_a_study_before_any_job(unusable_gpu, tiny_encoder):
    settings = saved(study(reviews(12), classifiers=[{"kind": "embed", "model": tiny_encoder}]))
    done = longstory("run", settings, env=unusable_gpu, check=False)
    assert done.returncode
    assert re.search(r"cannot use the Tesla K80, with driver 470.82: .+\n.*CUDA_VISIBLE_DEVICES=-1", done.stderr)
    assert "Traceback" not in done.stderr
    assert not list(Path("results").rglob("*.parquet"))


@pytest.mark.parametrize(
    ("visible", "build", "outcome"), [("0", "2.16", "error"), ("-1", "2.16", ""), ("0", "2.16+cpu", "warning")]
)
def test_only_hiding_a_gpu_makes_a_run_on_the_cpu_silent(unusable_gpu, monkeypatch, visible, build, outcome):
    for name, value in (unusable_gpu | {"CUDA_VISIBLE_DEVICES": visible}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(hardware, "_ask_nvidia", hardware._ask_nvidia.__wrapped__)
    monkeypatch.setattr(hardware, "version", lambda _: build)
    monkeypatch.setattr(hardware, "log", log := Mock())
    with pytest.raises(LongstoryError, match=r"K80.*too old") if outcome == "error" else nullcontext():
        hardware.check_gpus(lambda: "The driver is too old")
    assert log.warning.called == (outcome == "warning")


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("job_state = Q", "running"),
        ("job_state = F Exit_status = 0", "success"),
        ("job_state = F Exit_status = -29", "failed"),
        ("qstat: Unknown Job Id", "failed"),
    ],
)
def test_the_generic_profile_can_tell_a_job_that_was_killed_for_time(here, answer, status):
    Path("qstat").write_text(f"#!/bin/sh\necho {answer}\n")
    Path("qstat").chmod(0o755)
    profile = ROOT / "profiles/generic"
    command = profile / yaml.safe_load((profile / "config.yaml").read_text())["cluster-generic-status-cmd"]
    assert execute(command, "7", env={"PATH": f"{here}:{os.environ['PATH']}"}).stdout == f"{status}\n"
