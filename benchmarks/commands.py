"""Running the command that users type, and watching its memory."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import yaml
from timing import Peak


def longstory(*arguments: object, every: float = 1, cwd: str | None = None) -> Peak:
    """The most memory that its processes held together, seen `every` so many seconds. Shared pages count once."""
    command, peak = [Path(sys.executable).with_name("longstory"), *map(str, arguments)], 0
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, cwd=cwd)
        while process.returncode is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_full_info().pss for each in [root, *root.children(recursive=True)]))
            with suppress(subprocess.TimeoutExpired):
                process.wait(every)
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read()[-3000:])
    return Peak(peak / 1e9)


def run(data: str, *options: str, **settings: object) -> Peak:
    """A study of one file, into results/bench."""
    study = {"name": "bench", "datasets": [{"name": "data", "path": data}], **settings}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    return longstory("run", "study.yaml", *options)
