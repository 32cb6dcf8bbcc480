"""Starting jobs without their imports, which take longer than most jobs do.

A process imports the libraries once and then only forks. Each job is still a process of its own, with fresh
state and memory that is given back.
"""

import gc
import os
import resource
import runpy
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import Connection, Pipe
from typing import Any

from longstory.hardware import threads_at


class Launcher:
    """Returns at once, and imports `modules` in the background. Its process ends when this one does."""

    def __init__(self, modules: Iterable[str]) -> None:
        self.requests, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), *modules]
            # Forking is safe only while no library has started threads.
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=os.environ | threads_at(1))

    def run(self, script: str, variables: dict[str, Any], watch: Callable[[int], AbstractContextManager]) -> float:
        """Run a script with these globals, within `watch(pid)`. Returns its peak memory in MB."""
        ours, theirs = Pipe()
        try:
            with ours:
                with theirs:
                    socket.send_fds(self.requests, [b"."], [theirs.fileno()])
                ours.send((script, variables))
                with watch(ours.recv()):
                    return ours.recv()
        except EOFError, ConnectionError:
            raise ChildProcessError(
                "The job failed. If it gave no cause, it was killed, as for lack of memory."
            ) from None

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
    gc.freeze()
    gc.enable()

    def job(caller: Connection) -> None:
        signal.signal(signal.SIGINT, on_ctrl_c)
        requests.close()
        with suppress(KeyboardInterrupt, EOFError, ConnectionError):  # the caller is stopping, or gone
            script, variables = caller.recv()
            caller.send(os.getpid())
            runpy.run_path(script, variables)
            caller.send(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)

    while handles := socket.recv_fds(requests, 1, 1)[1]:
        with Connection(handles[0]) as caller:
            get_context("fork").Process(target=job, args=[caller]).start()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
