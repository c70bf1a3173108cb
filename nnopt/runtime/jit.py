"""How kernels are compiled, cached and kept out of the clock.

Kernels run without Numba's reference counting, which would otherwise cost more than the work
whenever a named tuple of arrays is passed on. So they cannot allocate, or copy slices: Python
hands them every array they need.
"""

import contextlib
import functools
import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE_PARENT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(rb"^from (nnopt\.[\w.]+) import", re.MULTILINE)
_njit: Callable[..., Any] = functools.partial(
    cast(Any, numba.njit), nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
)


def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function that Python calls: lazily, without the GIL, cached on disk."""
    if function is None:
        return functools.partial(kernel, **options)
    dispatcher = _njit(function, **options)
    # Numba raises RuntimeError where no folder is writable; each process then compiles anew.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, which saves the time of a Python wrapper."""
    return cast(Function, _njit(function, no_cpython_wrapper=True))


def inline(function: Function) -> Function:
    """A `helper` for innermost loops, always merged into its caller."""
    return cast(Function, _njit(function, no_cpython_wrapper=True, forceinline=True))


@functools.cache
def _source_stamp(path: Path) -> bytes:
    """A hash of a module and of the package's modules that it imports, directly or not."""
    source = path.read_bytes()
    stamp = hashlib.sha256(source)
    for module in _OWN_IMPORT.findall(source):
        imported = _PACKAGE_PARENT.joinpath(*module.decode().split(".")).with_suffix(".py")
        if imported.exists():
            stamp.update(_source_stamp(imported))
    return stamp.digest()


class _CacheFiles(caching.IndexDataCacheFile):
    """Numba numbers its files through an index, without a lock, so a process can be handed what
    another saved for other types or older source. Here each file says what it holds."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        saved = super().load(key)
        return saved[2] if saved and saved[:2] == (self._source_stamp, key) else None


class _Cache(caching.FunctionCache):
    """Numba's disk cache, which by itself misses edits to helpers in other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _source_stamp(Path(function.__code__.co_filename))
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next process's time
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        return (*super()._index_key(signature, codegen), checked)


class _CompileClock(event.Listener):
    """The time that this process has spent compiling kernels or loading them from disk."""

    def __init__(self) -> None:
        self._holders: list[None] = []  # the lock is re-entrant, and threads queue for it
        self._since = 0.0
        self._total = 0.0

    @property
    def running(self) -> bool:
        return bool(self._holders)

    @property
    def seconds(self) -> float:
        return self._total + (time.perf_counter() - self._since if self.running else 0.0)

    def on_start(self, _: event.Event) -> None:
        if not self.running:
            self._since = time.perf_counter()
        self._holders.append(None)

    def on_end(self, _: event.Event) -> None:
        if len(self._holders) == 1:
            self._total = self.seconds
        self._holders.pop()


compile_clock = _CompileClock()
event.register("numba:compiler_lock", compile_clock)


class _CompileNotice(event.Listener):
    def __init__(self, notify: Callable[[], object]) -> None:
        self._notify = functools.cache(notify)

    def on_start(self, _: event.Event) -> None:
        self._notify()

    def on_end(self, _: event.Event) -> None:
        pass


def on_first_compile(notify: Callable[[], object]) -> contextlib.AbstractContextManager[Any]:
    """Within this context, call `notify` once if a kernel is not in the cache."""
    return event.install_listener("numba:compile", _CompileNotice(notify))
