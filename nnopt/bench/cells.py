"""A report's figures as the text of its cells. A dash stands for a missing one."""

import math
from typing import Any


def feasible_text(line: Any) -> str:
    if not line.runs:
        return "-"
    return "all" if line.feasible == line.runs else f"{line.feasible:,} of {line.runs:,}"


def gap_text(percent: float, line: Any = None) -> str:
    """Format a gap, with a dagger if some of the runs in `line` had no feasible solution."""
    if math.isnan(percent):
        return "-"
    digits = 0 if percent == 0 else 3 if abs(percent) < 1 else 2
    shown = "<0.001%" if 0 < percent < 0.0005 else f"{percent:.{digits}f}%"
    return f"{shown}†" if line is not None and line.feasible < line.runs else shown


def seconds_text(seconds: float) -> str:
    if math.isnan(seconds):
        return "-"
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:#.3g}"


def number_text(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1e5 else f"{value:,.6g}"
