"""What every reader needs: a file as text, its numbers as arrays, and errors that say where."""

import contextlib
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.options import option

FilePath = str | os.PathLike[str]

MAX_FILE_BYTES = 500_000_000  # after unpacking; parsing takes several times as much memory
_PIECE = 1 << 20  # characters parsed in one step, which bounds the memory for their words
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.I | re.ASCII)


def read_text(path: FilePath, encoding: str | None = None, option_name: str = "encoding") -> str:
    """A text file, gzipped if it is named .gz, with "\\n" for line ends.

    Without `encoding` it is UTF-8, and stray bytes are kept as surrogates: harmless in a comment,
    and `check_decoded` refuses them elsewhere. Refusals ask for the option `option_name`.
    """
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    errors = "strict" if encoding else "surrogateescape"
    pieces: list[str] = []
    try:
        check_bytes(Path(path).stat().st_size, path)
        with opener(path, "rt", encoding=encoding or "utf-8", errors=errors) as file:
            while piece := file.read(_PIECE):
                if "\0" in piece:
                    raise InputError(_wrong_encoding(encoding, option_name), path)
                check_bytes(len(pieces) * _PIECE, path)
                pieces.append(piece)
    except UnicodeError:
        raise InputError(_wrong_encoding(encoding, option_name), path) from None
    except (LookupError, TypeError):
        raise InputError(f"unknown {option_name} {encoding!r}") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read: {cause}", path) from None
    text = "".join(pieces).removeprefix("\ufeff")
    if not text or text.isspace():
        raise InputError("the file is empty", path)
    return text


def check_bytes(count: int, path: FilePath) -> None:
    """Refuse a file of more than `MAX_FILE_BYTES`."""
    if count > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes", path)


def check_decoded(text: str, option_name: str = "encoding") -> None:
    """Refuse text in which `read_text` met bytes that are not UTF-8."""
    if stray := not text.isascii() and re.search("[\udc80-\udcff]", text):
        line = text.count("\n", 0, stray.start()) + 1
        raise InputError(_wrong_encoding(None, option_name), line=line)


def _wrong_encoding(encoding: str | None, option_name: str) -> str:
    return (
        f"this is not {encoding or 'UTF-8'} text; name its encoding, such as "
        f"{option(option_name, 'cp1252')} or {option(option_name, 'utf-16')}"
    )


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case, looking through .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def stem_of(path: FilePath) -> str:
    """The file's name without its suffix, looking through .gz."""
    return Path(re.sub(r"(?i)\.gz$", "", Path(path).name)).stem


def quoted(text: str) -> str:
    """A user's text for a message: short, and with control characters spelt out."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


@contextlib.contextmanager
def blaming(path: FilePath, line: int | None = None) -> Iterator[None]:
    """Add the file to any `InputError` raised inside that names none yet."""
    try:
        yield
    except InputError as error:
        if error.path is not None:
            raise
        raise InputError(error.cause, path, error.line or line).assuming(**error.assumed) from None


@dataclass(frozen=True)
class Block:
    """A stretch of a file that holds numbers between white space."""

    text: str
    path: FilePath
    first_line: int = 1

    def numbers(self, allow_inf: bool = False) -> NDArray[np.float64]:
        """Every number, however the lines are broken."""
        parts = [part._parse(None, allow_inf) for part in self._pieces(r"\s")]
        return np.concatenate(parts) if parts else np.empty(0)

    def rows(self, width: int) -> NDArray[np.float64]:
        """A (lines, width) array. Empty lines are skipped."""
        parts = [part._parse(width, False) for part in self._pieces(r"\n")]
        return np.concatenate(parts) if parts else np.empty((0, width))

    def whole(self, values: NDArray[np.float64], what: str) -> NDArray[np.int64]:
        """`numbers()`, or columns of `rows()`, as integers. `what` names one in a message."""
        wrong = (values != np.floor(values)) | (np.abs(values) >= 2**53)
        if wrong.any():
            value = values[wrong][0]
            line = next(n for n, words in self.lines() if value in map(float, words))
            raise InputError(f"{what} must be a whole number, not {value:g}", self.path, line)
        return values.astype(np.int64)

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the words of each line that has any. Slow: for finding a fault."""
        for piece in self._pieces(r"\n"):
            for number, line in enumerate(piece.text.split("\n"), piece.first_line):
                if words := line.split():
                    yield number, words

    def error(self, cause: str, row: int | None = None) -> InputError:
        """An error at a row of `rows()`, or at the block's first line."""
        at_row = (number for index, (number, _) in enumerate(self.lines()) if index == row)
        line = self.first_line if row is None else next(at_row)
        return InputError(cause, self.path, line)

    def _pieces(self, boundary: str) -> Iterator["Block"]:
        begin, line, pattern = 0, self.first_line, re.compile(boundary)
        while begin < len(self.text):
            cut = pattern.search(self.text, begin + _PIECE)
            piece = self.text[begin : cut.end() if cut else None]
            if not piece.isspace():
                yield Block(piece, self.path, line)
            begin, line = begin + len(piece), line + piece.count("\n")

    def _parse(self, width: int | None, allow_inf: bool) -> NDArray[np.float64]:
        lines = self.text.split("\n") if width else [self.text.replace("\n", " ")]
        with contextlib.suppress(ValueError):
            values = np.loadtxt(lines, comments=None, ndmin=2)
            allowed = values > -np.inf if allow_inf else np.isfinite(values)
            if allowed.all() and width in (None, values.shape[1]):
                return values if width else values.ravel()
        raise self._fault(width, allow_inf)

    def _fault(self, width: int | None, allow_inf: bool) -> InputError:
        for line, words in self.lines():
            for word in words:
                number = float(word) if _NUMBER.fullmatch(word) else np.nan
                if not (np.isfinite(number) or (allow_inf and number == np.inf)):
                    return InputError(f"{quoted(word)} is not a finite number", self.path, line)
            if width not in (None, len(words)):
                return InputError(f"expected {width} numbers, found {len(words)}", self.path, line)
        return self.error("expected numbers between spaces")
