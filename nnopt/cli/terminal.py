"""Text for a terminal, and the command's exit status."""

import enum
import math
import sys
from collections.abc import Sequence

_DIGITS = 6  # significant digits of a printed number; --json and saved files keep them all
_LARGEST_PLAIN = 1e15  # past this, a float's last whole digits mean nothing


class Status(enum.IntEnum):
    """How a command ends."""

    OK = 0
    INFEASIBLE = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


def printable(text: object) -> str:
    """One line, with control characters spelt out so that a name cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\u00a0" else ascii(c)[1:-1] for c in str(text))


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(f"nnopt: {printable(message)}", file=sys.stderr, flush=True)


def number(value: float | None, digits: int = _DIGITS) -> str:
    """A length or an objective: some significant digits, but every digit before the point."""
    if value is None or not math.isfinite(value):
        return "-"
    if isinstance(value, int):
        return str(value)
    is_long = 10**digits - 1 < abs(value) < _LARGEST_PLAIN
    return f"{value:.0f}" if is_long else f"{value + 0.0:.{digits}g}"


def percent(value: float | None) -> str:
    """A gap, with two decimals unless they would make it look like zero."""
    if value is None:
        return "-"
    return f"{value:.2f}%" if value == 0 or abs(value) >= 0.01 else f"{value:.1g}%"


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Columns padded to one width each. `alignments` has a "<" or ">" for each."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]
