"""The disk cache of compiled kernels: one file for each kernel, signature and processor.

Numba's own cache misses edits to helpers in other files, loses entries when two processes share
its index, ignores a folder that it cannot write to, and loads the whole compiler before the first
kernel. This one stands in for it through Numba's private methods. Whatever goes wrong here costs
only the time to compile again.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import compiler, serialize
from numba.misc.appdirs import AppDirs

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(r"^from (nnopt\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_config: Any = numba.config

unsaved: dict[str, str] = {}  # the kernels that this process failed to save, and why


@functools.cache
def _source_stamp(path: Path) -> bytes:
    """Return a hash of a module and of the package's modules that it imports, directly or not."""
    source = path.read_text(encoding="utf-8")
    stamp = hashlib.sha256(source.encode())
    for module, names in _OWN_IMPORT.findall(source):
        place = _PACKAGE.parent.joinpath(*module.split("."))
        if place.is_dir():
            files = [place / f"{name}.py" for name in re.findall(r"\w+", names)]
        else:
            files = [place.with_suffix(".py")]
        for file in filter(Path.exists, files):
            stamp.update(_source_stamp(file))
    return stamp.digest()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _header(stamp: bytes, body: bytes) -> bytes:
    """Return a file's first line. Its checksum keeps damaged machine code from ever running."""
    return b"%s %d" % (stamp, zlib.crc32(body))


@functools.cache
def cache_folders() -> tuple[tuple[Path, ...], Path | None]:
    """Return the folders to load kernels from, and the one to save them in, if there is any.

    The places are NUMBA_CACHE_DIR, the package itself and the user's cache. The first that is
    writable takes new kernels, and those before it serve as read-only caches.
    """
    own = f"nnopt-{_digest(str(_PACKAGE))}"  # Several installations may share a place.
    places = [Path(_config.CACHE_DIR, own)] if _config.CACHE_DIR else []
    places.append(_PACKAGE / "__pycache__" / "kernels")
    places.append(Path(AppDirs("numba", appauthor=False).user_cache_dir, own))
    for count, place in enumerate(places, 1):
        with contextlib.suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
            return tuple(places[:count]), place
    return tuple(places), None


class KernelCache:
    """The cache of one kernel, with the methods that Numba's dispatcher calls.

    A file starts with a stamp of the source and the compiler that made it, so that an edit or an
    upgrade replaces the file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @property
    def cache_path(self) -> Path | None:
        """Where new kernels are saved."""
        return cache_folders()[1]

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled kernel for these argument types, or None if no folder has it."""
        for folder in cache_folders()[0]:
            # A missing, empty or cut-off file can raise almost any error.
            with contextlib.suppress(Exception):
                name, stamp = self._identity(signature, context)
                header, _, body = (folder / name).read_bytes().partition(b"\n")
                if header == _header(stamp, body):
                    result_class: Any = compiler.CompileResult
                    return result_class._rebuild(context, *pickle.loads(body))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save a compiled kernel. If that fails, as on a full disk, note it in `unsaved`."""
        try:
            self._save(signature, compiled)
        except Exception as error:
            unsaved[self._function.__name__] = str(error)

    def _save(self, signature: Any, compiled: Any) -> None:
        if self.cache_path is None:
            raise OSError("no cache folder is writable")
        if compiled.library.has_dynamic_globals:
            raise ValueError("it holds addresses that are valid only in this process")
        name, stamp = self._identity(signature, compiled.target_context)
        self.cache_path.mkdir(parents=True, exist_ok=True)
        draft = self.cache_path / f"{name}.{os.urandom(8).hex()}.tmp"
        try:
            body = serialize.dumps(compiled._reduce())
            draft.write_bytes(_header(stamp, body) + b"\n" + body)
            draft.replace(self.cache_path / name)
        finally:
            draft.unlink(missing_ok=True)

    def _identity(self, signature: Any, context: Any) -> tuple[str, bytes]:
        """Return the name of a signature's file, and the stamp that its content must start with."""
        function = self._function
        processor = context.codegen().magic_tuple()
        variant = _digest(signature, processor, sys.implementation.cache_tag, _config.BOUNDSCHECK)
        name = f"{function.__module__}.{function.__name__}-{variant}.nbc"
        source = _source_stamp(Path(function.__code__.co_filename))
        return name, _digest(name, source, numba.__version__, llvmlite.__version__).encode()
