"""How many threads there may be, ours and those of BLAS."""

import contextlib
import functools
import os
from typing import Any


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def blas_threads(count: int) -> contextlib.AbstractContextManager[Any]:
    """Return a context in which NumPy's matrix products use at most `count` threads."""
    return _thread_pools().limit(limits=count, user_api="blas")


@functools.cache
def _thread_pools() -> Any:
    """Finding the loaded libraries takes milliseconds, so it is done once, on first use."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
