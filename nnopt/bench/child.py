"""A process that runs one job after another, and whose crash or hang costs only that job.

Unlike `multiprocessing`, it does not import the user's script again, can be ended in the middle
of a job, and ends with its parent even if that is killed.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from dataclasses import dataclass
from typing import Any

_START = "from nnopt.bench.child import serve; serve()"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ATTEMPTS = 2  # a process that was killed from outside is no fault of its job


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a job that raised an error, crashed or hung."""

    cause: str


class Child:
    """Starts with its first job, and again after it has died. Use it from one thread at a time."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def call(self, job: bytes, timeout: float | None) -> Any:
        """The result of a pickled function without arguments, or else `Lost`."""
        status = None
        for _ in range(_ATTEMPTS):
            if self._closed:
                break
            late = threading.Event()
            try:
                return _ask(self._process or self._started(), job, timeout, late)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                status = self._end()
            if late.is_set():
                return Lost(f"no answer after {timeout:g} s, so it was ended")
        return Lost(f"its process died with status {status}")

    def close(self) -> None:
        """End the process, also in the middle of a job on another thread."""
        self._closed = True
        self._end()

    def _started(self) -> "subprocess.Popen[bytes]":
        limits = dict.fromkeys(_THREAD_VARIABLES, str(self._threads))
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | limits | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            process_group=0,  # Ctrl-C is the parent's business
        )
        assert process.stdout is not None
        if not process.stdout.read(1) and process.wait() > 0:  # its start is on no job's clock
            raise RuntimeError("a worker process could not start; its error stands above")
        return process

    def _end(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with contextlib.suppress(OSError), process:  # closes the pipes, and waits
            pass
        return process.wait()


def _ask(process: Any, job: bytes, timeout: float | None, late: threading.Event) -> Any:
    def give_up() -> None:
        late.set()
        process.kill()

    alarm = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), give_up)
    alarm.daemon = True
    if timeout:
        alarm.start()
    try:
        pickle.dump(job, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)
    finally:
        alarm.cancel()


def serve() -> None:
    """The child's side. What solvers print goes to stderr, and they find nothing on stdin."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(requests))
        finally:
            os._exit(0)  # the parent is gone

    threading.Thread(target=listen, daemon=True).start()
    reply = b"!"  # ready
    while True:
        with contextlib.suppress(BrokenPipeError):
            replies.write(reply)
            replies.flush()
        try:
            reply = pickle.dumps(pickle.loads(jobs.get())())
        except Exception as error:
            reply = pickle.dumps(Lost(f"{type(error).__name__}: {error}"))
