"""Lowering a user's own penalties, such as 1e15 for "never", to what their purpose needs.

In floating point, a field that holds such a number loses the small coefficients to rounding. Each
coefficient is split into a multiple of one huge unit and a small rest. Every unit that outweighs
all the rests together ranks the solutions alike, so the net gets a low one.
"""

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.runtime.arrays import Floats

_HUGE = 1e7  # Smaller coefficients are left as they are.
_GAP = 1e4  # The unit stays this far above the largest of them.
_MOST_PARTS = 4  # The smallest huge coefficient may be up to this many units.


class Narrowing(NamedTuple):
    """New coefficients, in which each multiple of the unit `given` is that multiple of `used`."""

    values: Floats
    given: float | None  # None if the huge coefficients had no common unit.
    used: float


@dataclass(frozen=True, eq=False)
class _NarrowedEncoding(HopfieldEncoding):
    """The encoding of narrowed coefficients, which still reports the user's own objective."""

    given: float | None = None
    used: float = 1.0
    constant: float = 0.0  # The part of the objective that no coefficient gives.

    def objective_of(self, cost: float) -> float | None:
        if (value := super().objective_of(cost)) is None:
            return None
        units = round((value - self.constant) / self.used)
        if self.given is None:
            return None if units else value
        return value + units * (self.given - self.used)


def narrowed(
    values: NDArray[Any], weight: float | None = None, avoidable_sign: int = 0
) -> Narrowing | None:
    """Return narrowed coefficients, or None if there are no huge ones with a common unit.

    Args:
        values: coefficients that an objective adds up, each times a whole number.
        weight: the sum of the sizes of those numbers. By default each is at most 1.
        avoidable_sign: if all huge coefficients have this sign, the best solutions avoid them all,
            and they need no common unit.
    """
    if max(values.max(initial=0), -values.min(initial=0)) < _HUGE:
        return None
    sizes = np.abs(values)
    where = np.nonzero(sizes >= _HUGE)
    huge, least = values[where], float(sizes[where].min())
    sizes[where] = 0
    small, small_total = float(sizes.max()), float(sizes.sum())
    if not 0 < _GAP * small < least:
        return None
    for given in (least / parts for parts in range(1, _MOST_PARTS + 1)):
        multiples = np.rint(huge / given)
        rests = huge - multiples * given
        largest_rest = max(np.abs(rests).max(), small)
        total = small_total + np.abs(rests).sum() if weight is None else weight * largest_rest
        if (used := _unit_above(total, small)) < given:
            return Narrowing(_replaced(values, where, multiples * used + rests), given, used)
    if (np.sign(huge) == avoidable_sign).all() and (
        used := _unit_above(small_total, small)
    ) < least:
        return Narrowing(_replaced(values, where, avoidable_sign * used), None, used)
    return None


def _unit_above(total: float, small: float) -> float:
    """Return a power of two that outweighs any sum of the rests, and so can be told apart."""
    return 2.0 ** math.ceil(math.log2(max(4 * total, _GAP * small)))


def _replaced(values: NDArray[Any], where: Any, new: Any) -> Floats:
    changed = values.astype(float)
    changed[where] = new
    return changed


def widened(
    encoding: HopfieldEncoding, narrowing: Narrowing | None, constant: float = 0.0
) -> HopfieldEncoding:
    """Return an encoding of coefficients that may be narrowed, as one of the user's objective."""
    if narrowing is None:
        return encoding
    parts = {part.name: getattr(encoding, part.name) for part in fields(encoding)}
    return _NarrowedEncoding(**parts, given=narrowing.given, used=narrowing.used, constant=constant)
