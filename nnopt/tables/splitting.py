"""An order that no vehicle holds, cut into loads that the largest vehicles do."""

import numpy as np

from nnopt.runtime.arrays import Floats

_MOST_PARTS = 100  # Past this, the capacity is more likely in another unit.


def oversized(loads: Floats, capacities: Floats) -> list[int]:
    """The rows of `loads` that fit no row of `capacities`."""
    fits = np.zeros(len(loads), bool)
    for capacity in np.unique(capacities, axis=0):
        fits |= (loads <= capacity).all(axis=1)
    return np.flatnonzero(~fits).tolist()


def parts_of(rest: Floats, capacities: Floats, free: Floats) -> list[Floats]:
    """Full loads for the roomiest vehicles, and then the rest. Whole amounts stay whole.

    A vehicle drives one route, so each full load takes one of its type from those that are `free`.
    If they run out, the rest is too large, and is left for the problem to refuse.
    """
    parts, is_whole = [], rest == np.floor(rest)
    for _ in range(_MOST_PARTS):
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.where(rest > 0, capacities / rest, np.inf).min(axis=1)
        kind = int(np.where(free > 0, shares, 0).argmax())
        if not free[kind] or shares[kind] >= 1:
            break
        part = np.minimum((rest * shares[kind]).round(9), capacities[kind])
        part = np.where(is_whole, np.floor(part), part)
        if not part.any():
            break
        free[kind] -= 1
        rest = (rest - part).round(9)
        parts.append(part)
    return [*parts, rest]
