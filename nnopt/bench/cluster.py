"""Jobs on a Dask cluster.

Each thread of a Dask worker hands its jobs to a process of its own. So jobs share neither the GIL
nor the clock of compilation, a crash spares the worker, and a running job can be ended.
"""

import math
import multiprocessing
import sys
import threading
import time
import warnings
from typing import Any

from nnopt.bench.child import Child, Lost
from nnopt.errors import InputError

_CONNECT_SECONDS = 10  # after which a scheduler counts as unreachable
_RECOUNT_SECONDS = 2  # between counts of the workers, which may join or leave at any time
_this_thread = threading.local()


class Cluster:
    """The `Pool` that runs jobs on the workers of a Dask scheduler."""

    def __init__(self, address: str, threads: int) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('a scheduler needs Dask: pip install ".[dask]"') from None
        # Given no address, Dask would start a cluster of its own.
        if not isinstance(address, str) or not address.strip():
            raise InputError(f"a scheduler's address is like tcp://host:8786, not {address!r}")
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address = address
        self._threads = threads
        self._slots: int | None = None
        self._counted_at = -math.inf

    def slots(self) -> int:
        if self._slots is None or time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            if self._client.status != "running":
                raise self._broken("the connection was lost")
            try:
                slots = sum(self._client.nthreads().values())
            except Exception as error:
                raise self._broken(error) from None
            if slots == 0 and self._slots != 0:
                print("nnopt: waiting for a worker to join the cluster", file=sys.stderr)
            self._slots, self._counted_at = slots, time.monotonic()
        return max(self._slots, 1)

    def submit(self, job: bytes, timeout: float | None) -> Any:
        with warnings.catch_warnings():
            # Dask advises to scatter large data, but it would be lost with the worker holding it.
            warnings.filterwarnings("ignore", "Sending large graph")
            try:
                return self._client.submit(_call, job, timeout, self._threads, pure=False)
            except Exception as error:
                raise self._broken(error) from None

    def result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Lost("every worker that ran it died")
        except Exception as error:
            raise self._broken(f"{type(error).__name__}: {error}".splitlines()[0]) from None

    def close(self) -> None:
        self._client.close()

    def _broken(self, cause: object) -> InputError:
        return InputError(f"the cluster at {self._address} cannot run the jobs: {cause}")


def _call(job: bytes, timeout: float | None, threads: int) -> Any:
    """Run a job in the process that belongs to this thread of a Dask worker."""
    from distributed import get_worker

    # Dask's nanny starts its worker as a daemon, and a daemon may not start processes. The rule
    # guards against orphans, which ours cannot become: they exit with their parent.
    multiprocessing.current_process().daemon = False
    # The scheduler cancels the tasks of a client that has closed or died, but cannot stop them.
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    children = vars(_this_thread).setdefault("children", {})
    child = children.setdefault(threads, Child(threads))
    return child.call(job, timeout, cancelled=lambda: task.state == "cancelled")
