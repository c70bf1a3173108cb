"""The one job runner: in this process, in local processes, or on a Dask cluster."""

import contextlib
import importlib.machinery
import queue
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
from typing import Any, Protocol, Self

from nnopt.bench.child import Child, Lost
from nnopt.errors import InputError, whole_number
from nnopt.runtime.run import usable_cores

MAX_PROCESSES = 4096
Job = Callable[[], Any]  # it may have an attribute `timeout`, in seconds


class Pool(Protocol):
    """Somewhere to run pickled jobs."""

    def room(self) -> int:
        """How many jobs to hand over at a time."""

    def submit(self, job: bytes, timeout: float | None) -> Any:
        """Start a job, and return its future."""

    def result(self, future: Any) -> Any:
        """What came of a future that is done."""

    def close(self) -> None:
        """End every job."""


class Workers:
    """Runs jobs, which are functions without arguments. Use it in a `with` block.

    Args:
        count: local processes; by default as many as the cores allow. 0 runs the jobs in this one.
        scheduler: the address of a Dask scheduler, whose workers then run the jobs.
        threads: how many each job uses.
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
            from nnopt.bench.cluster import Cluster

            self._pool = Cluster(scheduler, threads)
        elif count is None or whole_number("workers", count):
            self._pool = _Processes(count or fitting_workers(threads), threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.close()

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Any]]:
        """Each job's number and result, as it finishes. In another process, a job that raises an
        error, crashes or outlasts its `timeout` has a `Lost` for its result."""
        pool = self._pool
        if pool is None:
            yield from ((number, job()) for number, job in enumerate(jobs))
            return
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        waiting = enumerate(jobs)
        running: dict[Any, int] = {}
        with _pickling_loose_modules(self._remote) as dumps:
            while True:
                while len(running) < pool.room() and (entry := next(waiting, None)):
                    number, job = entry
                    future = pool.submit(dumps(job), getattr(job, "timeout", None))
                    running[future] = number
                    future.add_done_callback(finished.put)
                if not running:
                    return
                try:
                    future = finished.get(timeout=1)  # a cluster may grow meanwhile
                except queue.Empty:
                    continue
                yield running.pop(future), pool.result(future)

    def map(self, jobs: Iterable[Job], tick: Callable[[float], object] | None = None) -> list[Any]:
        """The results in the jobs' order. `tick` hears the share that is done."""
        jobs, results = list(jobs), {}
        for number, result in self.run(jobs):
            if isinstance(result, Lost):
                raise RuntimeError(f"a job failed: {result.cause}")
            results[number] = result
            if tick is not None:
                tick(len(results) / len(jobs))
        return [results[number] for number in range(len(jobs))]


def fitting_workers(threads: int) -> int:
    """How many processes of that many threads the cores can take."""
    return max(usable_cores() // whole_number("threads", threads, 1), 1)


class _Processes:
    def __init__(self, count: int, threads: int) -> None:
        if count > MAX_PROCESSES:
            raise InputError(f"workers must be at most {MAX_PROCESSES:,}, not {count:,}")
        self._children = [Child(threads) for _ in range(count)]
        self._idle: queue.LifoQueue[Child] = queue.LifoQueue()
        for child in self._children:
            self._idle.put(child)
        self._callers = ThreadPoolExecutor(count)

    def room(self) -> int:
        return 2 * len(self._children)

    def submit(self, job: bytes, timeout: float | None) -> Any:
        return self._callers.submit(self._call, job, timeout)

    def _call(self, job: bytes, timeout: float | None) -> Any:
        child = self._idle.get()
        try:
            return child.call(job, timeout)
        finally:
            self._idle.put(child)

    def result(self, future: Any) -> Any:
        return future.result()

    def close(self) -> None:
        self._callers.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.close()


@contextlib.contextmanager
def _pickling_loose_modules(remote: bool) -> Iterator[Callable[[Any], bytes]]:
    """A `dumps` that sends the code of the user's own files along, where workers lack them."""
    import cloudpickle

    def dumps(job: Any) -> bytes:
        try:
            return bytes(cloudpickle.dumps(job))
        except Exception as error:
            cause = f"a solver cannot be sent to another process ({error}); use 0 workers"
            raise InputError(cause) from None

    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    taken = cloudpickle.list_registry_pickle_by_value()
    loose = [
        module
        for name, module in list(sys.modules.items())
        if name not in taken and _is_loose(name, module, installed, remote)
    ]
    for module in loose:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield dumps
    finally:
        for module in loose:
            cloudpickle.unregister_pickle_by_value(module)


def _is_loose(name: str, module: Any, installed: tuple[str, ...], remote: bool) -> bool:
    if type(module) is not ModuleType or module.__name__ != name:
        return False
    file, top = vars(module).get("__file__") or "", name.partition(".")[0]
    if not file.endswith(".py") or file.startswith(installed) or top == "nnopt":
        return False
    found = importlib.machinery.PathFinder.find_spec(top)
    return found is None or found.origin is None or (remote and found.origin == file)
