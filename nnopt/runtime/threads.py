"""How many threads there may be, ours and those of BLAS."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

# For each `_scope` in use: the limit that it had, and the count of each open context.
_limits: dict[tuple[str, int | None], list[int]] = {}
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child must not inherit a lock that another thread holds.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextlib.contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Hold BLAS and OpenMP to at most `count` threads. A lower limit of the user's own stays.

    Contexts may overlap, in any threads. The lowest count then holds, and the last context to end
    puts back what the first one found.
    """
    libraries, held = _thread_pools(len(sys.modules)), []
    try:
        with _changing(libraries):
            for pool in libraries.lib_controllers:
                if found := pool.num_threads:
                    _limits.setdefault(_scope(pool), [found]).append(count)
                    held.append(pool)
                    pool.set_num_threads(min(found, count))
        yield
    finally:
        with _changing(libraries):
            for pool in held:
                limits = _limits[_scope(pool)]
                limits.remove(count)
                pool.set_num_threads(min(limits))
                if len(limits) == 1:
                    del _limits[_scope(pool)]


def _scope(pool: Any) -> tuple[str, int | None]:
    """Return a pool's library, and this thread if each thread has a limit of its own there."""
    is_openmp = "openmp" in (pool.user_api, getattr(pool, "threading_layer", None))
    is_local = is_openmp or "MKL_Set_Num_Threads_Local" in getattr(pool, "check_symbols", ())
    return pool.filepath, threading.get_ident() if is_local else None


@contextlib.contextmanager
def _changing(libraries: Any) -> Iterator[None]:
    # Once a thread has set OpenBLAS, threadpoolctl 3.8 ignores all others until that thread leaves
    # a limit. This one, on no library, serves only to be left.
    with _lock, libraries.select(user_api=[]).limit():
        yield


@functools.lru_cache(1)
def _thread_pools(module_count: int) -> Any:
    """Finding the loaded libraries takes milliseconds, so it is done only after new imports."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
