"""A process that runs one job after another, and whose crash or hang costs only that job.

Each is a loky executor with one worker, since a crash fails all the jobs of an executor. Unlike
`multiprocessing`, loky does not import the user's script again.
"""

import functools
import os
import pickle
import re
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass
from multiprocessing import resource_tracker
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # Files in the working folder must not shadow the standard library.
    "PYTHONUNBUFFERED": "1",  # What a job prints before it crashes is still shown.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # loky would take compiled kernels for a leak and restart.
}
_ATTEMPTS = 2  # for each job, since a process that is killed from outside is no fault of its job
_POLL_SECONDS = 0.05  # between checks that a job is on time and still wanted
_PARENT_POLL_SECONDS = 0.5  # rare, since each check takes the GIL from a job that is being timed


@dataclass(frozen=True)
class Lost:
    """The result of a job that raised an error, crashed or hung."""

    cause: str


class Child:
    """A process that starts with its first job, and again after it has died.

    Call it from one thread at a time, and not from the main thread, which must receive Ctrl-C.
    """

    def __init__(self, threads: int) -> None:
        self._environment = _ENVIRONMENT | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._executor: Any = None

    def call(self, job: bytes, timeout: float | None, cancelled: Callable[[], bool]) -> Any:
        """Return the result of a pickled function without arguments, or else `Lost`.

        The process is ended after `timeout` seconds, or as soon as `cancelled` returns true.
        """
        for _ in range(_ATTEMPTS):
            try:
                return self._attempt(job, timeout, cancelled)
            except BrokenProcessPool as error:
                self.end()
                status = re.search(r"\((-?\d+)\)", str(error))  # loky writes {SIGKILL(-9)}
        return Lost(f"its process died with status {status[1] if status else 'unknown'}")

    def end(self) -> None:
        """Kill the process, and any that its jobs started."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _attempt(self, job: bytes, timeout: float | None, cancelled: Callable[[], bool]) -> Any:
        if self._executor is None:
            self._executor = ProcessPoolExecutor(1, env=self._environment, initializer=os.setpgrp)
            # Ctrl-C is for the parent. Until the worker has a process group of its own, it inherits
            # this thread's block on the signal, which starting the resource tracker would lift.
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            # An empty job keeps the time to start out of the first job's timeout.
            started = self._attempt(pickle.dumps(tuple), None, cancelled)
            if isinstance(started, Lost):
                return started
        began = time.monotonic()
        future = self._executor.submit(_run, job, os.getpid())
        while not wait([future], _POLL_SECONDS).done:
            if cancelled():
                self.end()
                return Lost("it was cancelled")
            if timeout and time.monotonic() - began > timeout:
                self.end()
                return Lost(f"no answer after {timeout:g} s, so it was ended")
        return future.result()


def _run(job: bytes, parent: int) -> Any:
    _prepare_process(parent)
    try:
        return pickle.loads(job)()
    except BaseException as error:
        return Lost(f"{type(error).__name__}: {error}")


@functools.cache
def _prepare_process(parent: int) -> None:
    """Send what jobs print to stderr, give them an empty stdin, and exit when the parent dies."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
