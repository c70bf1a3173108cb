"""Jobs on a Dask cluster. Each thread of a Dask worker hands them to a process of its own, so that
they share neither the GIL nor the clock of compilation, and a crash spares the worker."""

import math
import sys
import threading
import time
import warnings
from typing import Any

from nnopt.bench.child import Child, Lost
from nnopt.errors import InputError

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2
_this_thread = threading.local()


class Cluster:
    def __init__(self, address: str, threads: int) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('a scheduler needs Dask: pip install ".[dask]"') from None
        if not isinstance(address, str) or not address.strip():  # Dask would start its own
            raise InputError(f"a scheduler's address is like tcp://host:8786, not {address!r}")
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address, self._threads = address, threads
        self._room, self._counted = 0, -math.inf

    def room(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            if self._client.status != "running":
                raise self._broken("the connection was lost")
            try:
                room = max(2 * sum(self._client.nthreads().values()), 1)
            except Exception as error:
                raise self._broken(error) from None
            if room == 1 != self._room:
                print("nnopt: waiting for a worker to join the cluster", file=sys.stderr)
            self._room, self._counted = room, time.monotonic()
        return self._room

    def submit(self, job: bytes, timeout: float | None) -> Any:
        with warnings.catch_warnings():
            # Scattering an instance instead would lose it with the worker that holds it.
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
    children = vars(_this_thread).setdefault("children", {})
    return children.setdefault(threads, Child(threads)).call(job, timeout)
