"""The decorators that compile kernels, and the clock of the time that compiling takes.

Kernels run without Numba's reference counting, which would otherwise cost more than the work
whenever a named tuple of arrays is passed on. So they cannot allocate, or copy slices: Python
hands them every array they need.
"""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from nnopt.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Callable[..., Any] = functools.partial(
    cast(Any, numba.njit), nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
)


def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function that Python calls: on first use, without the GIL, cached on disk.

    Write `@kernel`, or `@kernel(**options)` with further options for `numba.njit`.
    """
    if function is None:
        return functools.partial(kernel, **options)
    dispatcher = _njit(function, **options)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, which saves the time of a Python wrapper."""
    return cast(Function, _njit(function, no_cpython_wrapper=True))


def inline(function: Function) -> Function:
    """Compile a `helper` for innermost loops, which is always merged into its caller."""
    return cast(Function, _njit(function, no_cpython_wrapper=True, forceinline=True))


class _CompileClock(event.Listener):
    """Times how long Numba's compiler lock is in use, to compile kernels or load them from disk."""

    def __init__(self) -> None:
        # One item for each call that holds the lock or waits for it. Unlike a counter, a list
        # can be changed safely from several threads.
        self._holders: list[None] = []
        self._since = 0.0
        self._total = 0.0

    @property
    def running(self) -> bool:
        """Whether any thread is compiling now."""
        return bool(self._holders)

    @property
    def seconds(self) -> float:
        """The wall time that this process has spent compiling so far."""
        return self._total + (time.perf_counter() - self._since if self.running else 0.0)

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        """Count other one-off loading of code as compiling."""
        self.on_start(None)
        try:
            yield
        finally:
            self.on_end(None)

    def on_start(self, _: event.Event | None) -> None:
        if not self.running:
            self._since = time.perf_counter()
        self._holders.append(None)

    def on_end(self, _: event.Event | None) -> None:
        if len(self._holders) == 1:
            self._total = self.seconds
        self._holders.pop()


compile_clock = _CompileClock()
event.register("numba:compiler_lock", compile_clock)


class _CompileNotice(event.Listener):
    def __init__(self, notify: Callable[[], object]) -> None:
        self._notify_once = functools.cache(notify)

    def on_start(self, _: event.Event) -> None:
        self._notify_once()

    def on_end(self, _: event.Event) -> None:
        pass


def on_first_compile(notify: Callable[[], object]) -> contextlib.AbstractContextManager[Any]:
    """Return a context in which `notify` is called once if a kernel is not in the cache."""
    return event.install_listener("numba:compile", _CompileNotice(notify))
