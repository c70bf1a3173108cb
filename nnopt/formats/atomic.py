"""Files that appear whole or not at all."""

import contextlib
import gzip
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from nnopt.errors import InputError
from nnopt.formats.text import FilePath


def check_writable(path: FilePath) -> None:
    """Refuse a path that `write_bytes` could not write, and leave nothing behind."""
    with _scratch_beside(path):
        pass


def write_bytes(path: FilePath, content: bytes) -> None:
    """Replace a file in one step, gzipped if it is named .gz."""
    with _staged(path, content):
        pass


def write_text(path: FilePath, text: str) -> None:
    """`write_bytes` of the text in UTF-8."""
    write_texts({path: text})


def write_texts(texts: Mapping[FilePath, str]) -> None:
    """`write_text` of files that belong together. None is replaced until all are on the disk."""
    with contextlib.ExitStack() as files:
        for path, text in texts.items():
            files.enter_context(_staged(path, text.encode(errors="replace")))


@contextlib.contextmanager
def _staged(path: FilePath, content: bytes) -> Iterator[None]:
    """Put the content on the disk now, and in the file's place if the block succeeds."""
    if Path(path).suffix.lower() == ".gz":
        content = gzip.compress(content, compresslevel=6)
    with _scratch_beside(path) as scratch:
        if scratch is None:
            Path(path).write_bytes(content)
            yield
            return
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        target = os.path.realpath(path)
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, scratch)
        yield
        scratch.replace(target)


@contextlib.contextmanager
def _scratch_beside(path: FilePath) -> Iterator[Path | None]:
    """An empty file in the target's folder, or None for a device or pipe, which must stay one."""
    target = Path(path)
    try:
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise InputError("cannot be written: it is a folder", path)
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError("cannot be written: it is read-only", path)
        if target.exists() and not target.is_file():
            yield None
            return
        scratch = Path(os.path.realpath(path)).with_name(f".nnopt-{secrets.token_hex(8)}.tmp")
        scratch.touch(exist_ok=False)
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except FileNotFoundError:
        raise InputError("cannot be written: its folder does not exist", path) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
