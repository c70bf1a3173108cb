"""Times after midnight, which in a night shift are easily written as the morning before."""

import math
from collections.abc import Collection

from nnopt.tables.clock import DAY, Clock
from nnopt.tables.timing import Timing

_LONGEST_OPEN_SHIFT = 12 * 60  # minutes that a shift without an end is taken to last


def check_mornings(
    timing: Timing, shifts: list[tuple[float, float]], depots: Collection[int]
) -> None:
    """Refuse a stop's time that is before every shift as written, but within one a day later.

    Args:
        timing: the table's times of day.
        shifts: when each vehicle may leave, and by when it must have ended.
        depots: the rows that are no stops.
    """
    assert timing.windows is not None
    first = min(start for start, _ in shifts)
    last = max(end if end < math.inf else start + _LONGEST_OPEN_SHIFT for start, end in shifts)
    for row, window in enumerate(timing.windows.tolist() if last > DAY else ()):
        if row in depots or first <= window[1] <= DAY:  # The window plainly ends on the first day.
            continue
        for minutes, entry in zip(window, timing.entries[2 * row : 2 * row + 2], strict=True):
            is_undated = entry and entry.time.kind == "clock" and not entry.time.date
            if entry and is_undated and minutes < first and minutes + DAY <= last:
                show = Clock().show
                raise entry.refuse(
                    f"is before the vehicles leave, at {show(first)}; write the next morning as "
                    f"{show(minutes + DAY)} or with its date, or leave it blank for no limit"
                )
