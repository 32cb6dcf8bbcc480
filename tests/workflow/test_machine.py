import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from reviews import reviews
from studies import ROOT, longstory, plan, saved, study

from longstory.hardware import a_gpu
from longstory.plan import requests
from longstory.plan.make import make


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
        planned = plan(study(reviews(count, words=2000)))
        make(planned.of("filter")[0])
        step = planned.of("shorten")[0]
        return requests.memory_mb(step, attempt), requests.minutes(step, attempt)

    small, large, retried = ask(10, 1), ask(400, 1), ask(400, 2)
    assert small[0] < large[0] < retried[0]
    assert small[1] < large[1] < retried[1]


@pytest.mark.parametrize(("sharing", "expected"), [(1, "2 at once, each takes 1"), (3, "6 at once, each takes 0")])
def test_jobs_that_share_gpus_are_counted_by_their_seats(sharing, expected, here):
    Path("Snakefile").write_text(
        f"include: {str(ROOT / 'Snakefile')!r}\n"
        "print(workflow.global_resources['real_gpus'].value, 'at once, each takes', whole_gpus(None))\n"
    )
    settings = saved(study(reviews(30), jobs_per_gpu=sharing))
    options = ["--snakefile", "Snakefile", "--dry-run", "--resources", "gpu=2"]
    assert expected in longstory("run", settings, *options, env=os.environ | {"CUDA_VISIBLE_DEVICES": "0,1,2"}).stdout
