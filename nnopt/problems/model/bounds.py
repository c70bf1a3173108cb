"""The bounds of a model's whole-number variables: as given, and as its rows imply them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.model.propagation import tighten
from nnopt.problems.model.rows import as_limits
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import series_as_dict
from nnopt.tables.labels import Labels

Model = TypeVar("Model")

MAX_BOUND = 1e15  # in size: a float64 still holds every step. A wider bound counts as none.
BOUND_ROUNDING = 1e-9  # by which a bound may miss a whole number and still allow it


class Implied(NamedTuple):
    """How a model came by the bounds that it was not given.

    Attributes:
        low, high: The bounds as given, some of which are infinite.
        floored, capped: Whether a variable's least, or its greatest, value only keeps an optimum
            of the rows that were known. A further row may need more.
    """

    low: Floats
    high: Floats
    floored: NDArray[np.bool_]
    capped: NDArray[np.bool_]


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


def with_implied_bounds(build: Callable[[Any], Model], low: Floats, high: Floats) -> Model:
    """Build a model, with infinite bounds replaced by finite ones that keep its optimum.

    Args:
        build: Makes the `ConstraintModel`, given a pair of bounds.
        low: Each variable's least value, which may be infinite.
        high: Its greatest.

    Raises:
        InputError: No bound is found for some variable.
    """
    open_ended = np.isinf(high - low)
    if not open_ended.any():
        return build((low, high))
    outline: Any = build((np.where(open_ended, 0, low), np.where(open_ended, 2, high)))
    terms, size = outline.terms(), len(low)
    usable = np.isinf(terms.penalty) & (abs(terms.rows[:, size:]).sum(axis=1) == 0)
    rows = terms.rows[usable][:, :size]
    lower, upper = (terms.lower - terms.tolerance)[usable], (terms.upper + terms.tolerance)[usable]
    cost = (-1 if outline.maximize else 1) * terms.cost[:size]
    cost[terms.factors.indices] = np.nan  # No direction is known to be the better one.
    cost[abs(terms.rows[~usable][:, :size]).sum(axis=0) > 0] = np.nan
    least, most, broken = tighten(rows, lower, upper, low, high)
    implied = Implied(low, high, np.isinf(least) & (broken < 0), np.isinf(most) & (broken < 0))
    if broken < 0 and np.isinf(most - least).any():
        most = np.minimum(most, _enough(rows, lower, upper, cost, least, most))
        least = np.maximum(least, -_enough(-rows, lower, upper, -cost, -most, -least))
        least, most, broken = tighten(rows, lower, upper, least, most)
    least, most = _widened(least, most)
    low, high = np.where(np.isinf(low), least, low), np.where(np.isinf(high), most, high)
    if broken >= 0:  # There is no solution to cut off, so any bounds will do.
        low = np.where(np.isinf(low), np.minimum(high, 0), low)
        high = np.where(np.isinf(high), np.maximum(low, 0), high)
    model: Any = build((low, np.maximum(low, high)))
    model.implied = implied
    return model


def _enough(
    rows: Any, lower: Floats, upper: Floats, cost: Floats, low: Floats, high: Floats
) -> Any:
    """Return a value beyond which raising an unbounded variable cannot pay, or infinity.

    There is one if raising it gains nothing and only helps its rows: that which meets them all,
    however the other variables stand.
    """
    below, above = np.isfinite(lower), np.isfinite(upper)
    sides = sparse.vstack([rows[below], -rows[above]], format="coo")  # sides @ x >= needs
    needs = np.concatenate([lower[below], -upper[above]])
    least = sides.data * np.where(sides.data > 0, low[sides.col], high[sides.col])
    shortfall = (needs - np.bincount(sides.row, least, len(needs)))[sides.row]
    steps = np.zeros(len(low))
    np.maximum.at(steps, sides.col, np.where(sides.data > 0, shortfall / sides.data, np.inf))
    capped = (cost >= 0) & np.isinf(high) & np.isfinite(low)
    return np.where(capped, np.ceil(steps), np.inf) + np.where(capped, low, 0)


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
    given = series_as_dict(given, names.names)
    if not isinstance(given, Mapping):
        return np.broadcast_to(as_limits("bounds", given, len(names), none), len(names))
    side = np.full(len(names), float(default))
    side[names.positions(given)] = as_limits("bounds", list(given.values()), len(given), none)
    return side
