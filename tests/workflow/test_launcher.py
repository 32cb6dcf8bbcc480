import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from snakemake_executor_plugin_longstory.launcher import INTERRUPTED, Launcher


@pytest.fixture
def launcher(here, monkeypatch):
    """One that is stuck in an import until there is a file named `go`."""
    Path("slow.py").write_text(
        "import os, time\nopen('importing', 'w')\nwhile not os.path.exists('go'): time.sleep(0.01)"
    )
    Path("job.py").write_text("import sys\nwith open(name, 'w') as file: file.write(str('slow' in sys.modules))")
    monkeypatch.setenv("PYTHONPATH", str(here), prepend=":")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores Ctrl-C
    with closing(Launcher(["slow", "absent"])) as launcher:
        signal.signal(signal.SIGINT, before)
        while not Path("importing").exists():
            assert not launcher.lost
            time.sleep(0.01)
        yield launcher


def test_jobs_wait_for_the_imports_and_then_have_them(launcher):
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(launcher.run, "job.py", {"name": name}) for name in "abc"]
        Path("go").touch()
    assert all(job.result()[0] == 0 for job in jobs)
    assert [Path(name).read_text() for name in "abc"] == ["True"] * 3


@pytest.mark.parametrize(("blow", "lost"), [(signal.SIGINT, False), (signal.SIGKILL, True)])
def test_a_waiting_job_never_starts_after_ctrl_c_or_a_kill(launcher, blow, lost):
    with ThreadPoolExecutor() as pool:
        job = pool.submit(launcher.run, "job.py", {"name": "a"})
        launcher.process.send_signal(blow)
        Path("go").touch()
    assert job.result()[0] == (None if lost else INTERRUPTED)
    launcher.process.wait()
    assert not Path("a").exists()
    assert launcher.lost == lost
