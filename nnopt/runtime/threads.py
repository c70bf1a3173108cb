"""How many threads there may be, ours and those of BLAS."""

import contextlib
import functools
import os
import sys
from typing import Any


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def blas_threads(count: int) -> contextlib.AbstractContextManager[Any]:
    """Return a context in which BLAS and OpenMP use at most `count` threads."""
    return _thread_pools(len(sys.modules)).limit(limits=count)


@functools.lru_cache(1)
def _thread_pools(module_count: int) -> Any:
    """Finding the loaded libraries takes milliseconds, so it is done only after new imports."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
