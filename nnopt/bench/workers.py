"""The one job runner: in this process, in local processes, or on a Dask cluster."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, Self

import cloudpickle

from nnopt.bench.child import Child, Lost
from nnopt.bench.cluster import Cluster
from nnopt.bench.pickling import by_value, user_modules, worker_lacks
from nnopt.errors import InputError, whole_number
from nnopt.runtime.threads import usable_cores

MAX_PROCESSES = 4096  # more is taken for a typing error
_JOBS_PER_SLOT = 2  # one runs and one waits, so that no worker is idle between jobs
_WAKE_SECONDS = 1  # between looks at whether a cluster has grown while no job finished

Job = Callable[[], Any]  # It may have an attribute `timeout`, in seconds.


class Pool(Protocol):
    """Somewhere to run pickled jobs."""

    def slots(self) -> int:
        """Return how many jobs can run at once."""

    def submit(self, job: bytes, timeout: float | None) -> Any:
        """Start a job, and return its future."""

    def result(self, future: Any) -> Any:
        """Return the result of a future that is done."""

    def close(self) -> None:
        """End every job."""


class Workers:
    """Runs jobs, which are functions without arguments. Leaving its `with` block ends them.

    Args:
        count: local processes; by default as many as the cores allow. 0 runs the jobs in this one.
        scheduler: the address of a Dask scheduler, whose workers then run the jobs.
        threads: how many each job uses.

    Raises:
        InputError: if both `count` and `scheduler` are given, or the scheduler is unreachable.
    """

    def __init__(
        self, count: int | None = None, scheduler: str | None = None, threads: int = 1
    ) -> None:
        threads = whole_number("threads", threads, 1)
        self._remote = scheduler is not None
        self._pool: Pool | None = None
        if scheduler is not None:
            if count is not None:
                raise InputError("give a number of workers or a scheduler, not both")
            self._pool = Cluster(scheduler, threads)
        elif count is None or whole_number("workers", count):
            self._pool = _Processes(count or fitting_workers(threads), threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.close()

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Any]]:
        """Yield each job's number and result as it finishes.

        In another process, a job that raises an error, crashes or outlasts its `timeout` has a
        `Lost` for its result.
        """
        pool = self._pool
        if pool is None:
            yield from ((number, job()) for number, job in enumerate(jobs))
            return
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        waiting = enumerate(jobs)
        running: dict[Any, int] = {}
        with by_value([one for one in user_modules() if worker_lacks(one, self._remote)]):
            while True:
                while len(running) < _JOBS_PER_SLOT * pool.slots() and (new := next(waiting, None)):
                    number, job = new
                    future = pool.submit(_pickled(job), getattr(job, "timeout", None))
                    running[future] = number
                    future.add_done_callback(finished.put)
                if not running:
                    return
                try:
                    future = finished.get(timeout=_WAKE_SECONDS)
                except queue.Empty:
                    continue
                yield running.pop(future), pool.result(future)

    def map(self, jobs: Iterable[Job], tick: Callable[[float], object] | None = None) -> list[Any]:
        """Return the results in the jobs' order, and call `tick` with the share that is done.

        Raises:
            RuntimeError: if a job in another process fails.
        """
        jobs, results = list(jobs), {}
        for number, result in self.run(jobs):
            if isinstance(result, Lost):
                raise RuntimeError(f"a job failed: {result.cause}")
            results[number] = result
            if tick is not None:
                tick(len(results) / len(jobs))
        return [results[number] for number in range(len(jobs))]


def fitting_workers(threads: int) -> int:
    """Return how many processes of that many threads the cores can take."""
    return max(usable_cores() // whole_number("threads", threads, 1), 1)


def _pickled(job: Job) -> bytes:
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        cause = f"a solver cannot be sent to another process ({error}); use 0 workers"
        raise InputError(cause) from None


class _Processes:
    """The `Pool` of local processes, each of which a thread feeds and watches."""

    def __init__(self, count: int, threads: int) -> None:
        if count > MAX_PROCESSES:
            raise InputError(f"workers must be at most {MAX_PROCESSES:,}, not {count:,}")
        self._count = count
        # The last process to finish takes the next job, so none is started without need.
        self._idle: queue.LifoQueue[Child] = queue.LifoQueue()
        for _ in range(count):
            self._idle.put(Child(threads))
        self._callers = ThreadPoolExecutor(count)
        self._closed = threading.Event()

    def slots(self) -> int:
        return self._count

    def submit(self, job: bytes, timeout: float | None) -> Any:
        return self._callers.submit(self._call, job, timeout)

    def _call(self, job: bytes, timeout: float | None) -> Any:
        child = self._idle.get()
        try:
            return child.call(job, timeout, cancelled=self._closed.is_set)
        finally:
            self._idle.put(child)

    def result(self, future: Any) -> Any:
        return future.result()

    def close(self) -> None:
        self._closed.set()
        self._callers.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().end()
