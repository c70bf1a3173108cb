"""The numbers of a routing problem: how they are given, and how they are compared with limits."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.tour.checks import MAX_MAGNITUDE
from nnopt.runtime.arrays import Floats
from nnopt.tables.clock import Clock
from nnopt.tables.frames import is_pandas
from nnopt.tables.labels import Labels

Words = Callable[[float], str]

TOLERANCE = 1e-11  # of a limit: far above the rounding of a sum, so that 0.1 + 0.2 fits in 0.3
MAX_TOLERANCE = 0.01  # in the limit's units, so that whole numbers are always compared exactly


def tolerance(limit: Any) -> Any:
    """Return by how much a time or a load may pass a limit, which is a number or an array."""
    return np.minimum(TOLERANCE * limit, MAX_TOLERANCE)


def padded(limit: Any) -> Any:
    """Return the limit that a search should use, which leaves half the tolerance for rounding."""
    return limit + tolerance(limit) / 2


def amounts(given: Any, what: str, blank: Any, *, unlimited: bool = False) -> Floats:
    """Return numbers of at least 0 as a new array, with `blank` for None and NaN."""
    try:
        values = np.array(given, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be numbers, not {given!r:.60}") from None
    values = np.where(np.isnan(values), blank, values)
    wrong = ~((values >= 0) & ((values <= MAX_MAGNITUDE) | (unlimited & np.isinf(values))))
    if wrong.any():
        kind = "a number" if unlimited else "a finite number"
        raise InputError(f"{what} must be {kind} of at least 0, not {values[wrong][0]:g}")
    return values


def by_place(given: Any, what: str, labels: Labels, blank: float = 0.0) -> Floats:
    """Return a row of numbers for each place, from a number, an array, or a dict by name.

    None becomes NaN. The places that a dict leaves out get `blank`.
    """
    is_table = is_pandas(given, "Series") or is_pandas(given, "DataFrame")
    names = None
    if isinstance(given, Mapping):
        names, given = list(given), list(given.values())
    elif is_table and labels.given and all(name in labels for name in given.index):
        names = list(given.index)
    if isinstance(given, list | tuple):  # A blank may stand for a whole row.
        width = max((len(row) for row in given if isinstance(row, list | tuple)), default=0)
        given = [[None] * width if row is None and width else row for row in given]
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numbers, in rows of one length: {error}") from None
    if values.ndim == 0:
        values = np.full(len(labels), values)
    if values.ndim > 2 or 0 in values.shape[1:] or (names is None and len(values) != len(labels)):
        raise InputError(
            f"{what} must have a row for each of the {len(labels):,} places, depots included, "
            f"not the shape {values.shape}"
        )
    rows = values[:, None] if values.ndim == 1 else values
    if names is not None:
        named, rows = rows, np.full((len(labels), rows.shape[1]), blank)
        rows[[labels.position_or_index(name) for name in names]] = named
    return np.ascontiguousarray(rows)


def check_range(
    rows: Floats, what: str, labels: Labels, least: float = 0.0, most: float = MAX_MAGNITUDE
) -> None:
    """Refuse the first place whose number is out of range, by name."""
    wrong = np.argwhere(~((rows >= least) & (rows <= most)))
    if len(wrong):
        value = rows[tuple(wrong[0])]
        fault = "must not be negative" if value < 0 <= least else "is too large"
        fault = "is missing; write 0 for none" if np.isnan(value) else fault
        raise InputError(f"the {what} of stop {labels.show(wrong[0, 0])}, {value:g}, {fault}")


def figure(value: float) -> str:
    """Return a time or a load for a message, without the noise of rounding."""
    return f"{value:,.10g}" if abs(value) < 1e10 else f"{value:,.0f}"


def time_words(clock: Clock | None) -> tuple[Words, Words]:
    """Return how a message shows a time, and how it shows a length of time."""
    return (figure, figure) if clock is None else (clock.show, clock.span)
