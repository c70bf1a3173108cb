"""The bounds of a model's whole-number variables: as given, and as its rows imply them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.rows import Limits, as_limits
from nnopt.runtime.propagation import tighten
from nnopt.tables.frames import series_as_dict
from nnopt.tables.labels import Labels

Floats = NDArray[np.float64]

MAX_BOUND = 1e15  # in size: a float64 still holds every step. A wider bound counts as none.
BOUND_ROUNDING = 1e-9  # by which a bound may miss a whole number and still allow it


def read_bounds(bounds: Any, names: Labels) -> tuple[Floats, Floats]:
    """Return each variable's least and greatest whole value, infinite where it has none.

    Args:
        bounds: (low, high), each a number, a list or a dict or Series by name; or else
            {variable: (low, high)}. A variable that is not named is 0 or 1. None is no bound.
        names: The variables.

    Raises:
        InputError: The bounds have another form, or leave a variable no value.
    """
    if isinstance(bounds, Mapping):
        pairs = {name: _pair(pair) for name, pair in bounds.items()}
        bounds = tuple({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
    if isinstance(bounds, list) and any(isinstance(side, tuple) for side in bounds):
        raise InputError("bounds must be (lows, highs) or {variable: (low, high)}, not pairs")
    given = _pair(bounds)
    low = np.ceil(_side(given[0], names, 0, -np.inf) - BOUND_ROUNDING)
    high = np.floor(_side(given[1], names, 1, np.inf) + BOUND_ROUNDING)
    for empty, cause in (
        (low > high, "leave it no whole number"),
        ((low > MAX_BOUND) | (high < -MAX_BOUND), f"lie beyond {MAX_BOUND:g}"),
    ):
        if empty.any():
            raise InputError(f"the bounds of variable {names.show(int(empty.argmax()))} {cause}")
    return _widened(low, high)


def finite_bounds(low: Floats, high: Floats, names: Labels) -> tuple[Any, Any]:
    """Return bounds as int64 arrays, or refuse a variable without one by name."""
    unbounded = np.flatnonzero(np.isinf(high - low))
    if len(unbounded):
        side = "upper" if np.isinf(high[unbounded[0]]) else "lower"
        more = f", as do {len(unbounded) - 1:,} more" if len(unbounded) > 1 else ""
        raise InputError(f"variable {names.show(unbounded[0])} needs a finite {side} bound{more}")
    return low.astype(np.int64), high.astype(np.int64)


def implied_bounds(low: Floats, high: Floats, limits: Limits) -> tuple[Floats, Floats]:
    """Replace infinite bounds by those that hard linear constraints imply, where they do."""
    rows, lower, upper, tolerance = limits
    found = tighten(rows, lower - tolerance, upper + tolerance, low, high)
    least, most = _widened(found.low, found.high)
    if found.broken >= 0:  # There is no solution to cut off, so any bounds will do.
        least = np.where(np.isinf(least), np.minimum(most, 0), least)
        most = np.where(np.isinf(most), np.maximum(least, 0), most)
    return np.where(np.isinf(low), least, low), np.where(np.isinf(high), most, high)


def _widened(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    too_low, too_high = abs(low) > MAX_BOUND, abs(high) > MAX_BOUND
    return np.where(too_low, -np.inf, low), np.where(too_high, np.inf, high)


def _pair(bounds: Any) -> tuple[Any, Any]:
    try:
        low, high = bounds
    except (TypeError, ValueError):
        raise InputError(f"bounds must be a pair (low, high), not {bounds!r:.60}") from None
    return low, high


def _side(given: Any, names: Labels, default: int, none: float) -> Floats:
    given = series_as_dict(given, names)
    if not isinstance(given, Mapping):
        return np.broadcast_to(as_limits("bounds", given, len(names), none), len(names))
    side = np.full(len(names), float(default))
    side[names.positions(given)] = as_limits("bounds", list(given.values()), len(given), none)
    return side
