"""Text for a terminal, and the command's exit status."""

import enum
import math
import sys
from collections.abc import Sequence


class Status(enum.IntEnum):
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


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.10g}"


def percent(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}%" if value == 0 or abs(value) >= 0.01 else f"{value:.1g}%"


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Columns padded to one width each. `alignments` has a "<" or ">" for each."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]
