"""A process that imports libraries once and then only forks. Each job is still a process of its own."""

import gc
import os
import resource
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from longstory.cache.keys import code_digest
from longstory.hardware import threads_at

INTERRUPTED = 130
NO_THREAD = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}  # pyarrow's allocator would start one


class Launcher:
    """Returns at once, and imports `modules` in the background. Its process ends when this one does."""

    def __init__(self, modules: Iterable[str]) -> None:
        self.requests, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), *modules]
            # Forking is safe only while no library has started threads.
            self.process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], env=os.environ | threads_at(1) | NO_THREAD
            )

    def run(self, script: str, variables: dict[str, Any]) -> tuple[int | None, float, float]:
        """Runs a script with these globals. Returns its status, None if it was killed; its peak MB; its CPU seconds."""
        ours, theirs = Pipe()
        try:
            with ours:
                with theirs:
                    socket.send_fds(self.requests, [b"."], [theirs.fileno()])
                ours.send((script, variables))
                return ours.recv()
        except EOFError, ConnectionError:
            with suppress(subprocess.TimeoutExpired):  # Ctrl-C ends the job and this process in either order
                self.process.wait(0.5)
            return INTERRUPTED if self.process.returncode == -signal.SIGINT else None, 0, 0

    @property
    def lost(self) -> bool:
        """Whether its process died, other than of Ctrl-C."""
        return self.process.poll() not in (None, -signal.SIGINT)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.requests.close()


def serve(requests: socket.socket, modules: list[str]) -> None:
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    if on_ctrl_c != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # ends quietly, so that no waiting job starts
    gc.disable()  # collecting takes a quarter of the time of these imports, and finds nothing
    for module in modules:
        with suppress(Exception):  # the job that needs it will say what is wrong
            import_module(module)
    code_digest(*(module for module in modules if module.startswith("longstory.")))  # each job asks for these
    gc.freeze()
    gc.enable()

    def job(caller: Connection) -> None:
        signal.signal(signal.SIGINT, on_ctrl_c)
        requests.close()
        with suppress(KeyboardInterrupt, EOFError, ConnectionError):  # the caller is stopping, or gone
            script, variables = caller.recv()
            sys.path.append(str(Path(script).parent))
            status: Any = 0
            try:
                exec(compile(Path(script).read_bytes(), script, "exec"), variables | {"__name__": "__main__"})
            except SystemExit as leaving:
                status = leaving.code
            except Exception:
                status = traceback.print_exc() or 1  # type: ignore[func-returns-value]
            used = resource.getrusage(resource.RUSAGE_SELF)
            caller.send((status, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime))

    while handles := socket.recv_fds(requests, 1, 1)[1]:
        with Connection(handles[0]) as caller:
            get_context("fork").Process(target=job, args=[caller]).start()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
