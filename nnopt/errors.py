"""The error that all bad input raises, and checks shared by every public entry."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, and the file and line if any.

    If options would settle it, `assumed` has those under which reading can go on to find the other
    open questions. No problem is ever solved under them.
    """

    assumed: Mapping[str, Any] = {}

    def __init__(
        self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        self.cause, self.path, self.line = cause, path, line
        place = [str(path)] if path is not None else []
        place += [f"line {line}"] if line is not None else []
        super().__init__(f"{', '.join(place)}: {cause}" if place else cause)

    def assuming(self, **options: Any) -> Self:
        """Return this error as a question, which these options would settle."""
        self.assumed = options
        return self


class NotApplicable(InputError):
    """The problem is sound, but the chosen method is not for its kind or its size."""


def whole_number(name: str, value: object, least: int = 0) -> int:
    """Return `value` as an int, or refuse it by `name`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive_number(name: str, value: object) -> float:
    """Return `value` as a finite float above zero, or refuse it by `name`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)
