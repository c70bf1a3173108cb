"""The disk cache of compiled kernels, built on Numba's private classes.

Numba's own cache misses edits to helpers in other files, can mix up the files of two processes,
and raises on a damaged file. Whatever goes wrong here costs only the time to compile again.
"""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_PACKAGE_PARENT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (nnopt\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _source_stamp(path: Path) -> bytes:
    """Return a hash of a module and of the package's modules that it imports, directly or not."""
    source = path.read_text(encoding="utf-8")
    stamp = hashlib.sha256(source.encode())
    for module, names in _OWN_IMPORT.findall(source):
        place = _PACKAGE_PARENT.joinpath(*module.split("."))
        if place.is_dir():
            files = [place / f"{name}.py" for name in re.findall(r"\w+", names)]
        else:
            files = [place.with_suffix(".py")]
        for file in filter(Path.exists, files):
            stamp.update(_source_stamp(file))
    return stamp.digest()


class _CacheFiles(IndexDataCacheFile):
    """A kernel's index file and data files, in which each data file says what it holds.

    Numba numbers the data files through the index without a lock. A process could otherwise load
    what another one saved for other argument types or older source.
    """

    def __init__(self, folder: str, base_name: str, stamp: bytes) -> None:
        super().__init__(folder, base_name, stamp)
        self._stamp = stamp

    def save(self, key: Any, data: Any) -> None:
        key = _with_bounds_check(key)
        entry = self._stamp, key, data
        try:
            super().save(key, entry)
        except Exception:  # The index is damaged, so start an empty one.
            self.flush()
            super().save(key, entry)

    def load(self, key: Any) -> Any:
        key = _with_bounds_check(key)
        entry = super().load(key)
        return entry[2] if entry and entry[:2] == (self._stamp, key) else None


def _with_bounds_check(key: Any) -> tuple[Any, Any]:
    """Numba's key does not tell kernels that check their indices from those that do not."""
    return key, numba.config.BOUNDSCHECK  # type: ignore[attr-defined]


class KernelCache(FunctionCache):
    """The cache of one kernel. Creating it raises if Numba's classes are not as expected."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # If Numba kept its files under another name, it would ignore ours and load stale kernels.
        if not isinstance(self._cache_file, IndexDataCacheFile):
            raise TypeError("Numba's cache no longer keeps its files in an IndexDataCacheFile")
        stamp = _source_stamp(Path(function.__code__.co_filename))
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # An empty or cut-off file can raise almost any error when unpickled.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # The disk may be full or read-only.
            super().save_overload(signature, compiled)
