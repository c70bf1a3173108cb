"""Huge entries of a distance matrix, such as 1e9, that stand for "no way"."""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.tour.symmetry import BAND_ROWS

MIN_RATIO = 100  # of a placeholder to the size of every entry below it
MAX_SPREAD = 1e-3  # of a placeholder's size: what a distance added to it may change
MAX_LEVELS = 3  # different placeholders in one matrix, such as 99999 and 1e9


def placeholder_threshold(matrix: NDArray[np.float64]) -> float:
    """Return the least entry that is a placeholder, or inf if there is none.

    Placeholders are a few values far above all others. The other entries must connect all cities,
    since the long ways between clusters that are far apart are real distances.
    """
    threshold = math.inf
    highest = float(matrix.max())
    if highest == math.inf:
        highest = float(matrix.max(where=matrix < math.inf, initial=0.0))
    for _ in range(MAX_LEVELS):
        gap = _gap_below(matrix, highest)
        if gap is None or not _connects_all(matrix, gap[1]):
            break
        highest, threshold = gap
    return threshold


def forbid_placeholders(
    matrix: NDArray[np.float64], threshold: float, kept: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return a copy with inf for each entry from `threshold` up, but for the pairs in `kept`."""
    forbidding = np.where(matrix < threshold, matrix, np.inf)
    forbidding[tuple(kept.T)] = matrix[tuple(kept.T)]
    return forbidding


def _gap_below(matrix: NDArray[np.float64], top: float) -> tuple[float, float] | None:
    """Return the ends of the wide gap below the entries near `top`, or None if there is none."""
    floor = top * (1 - MAX_SPREAD)
    below, above = 0.0, top
    for first in range(0, len(matrix), BAND_ROWS):
        band = matrix[first : first + BAND_ROWS]
        is_below = band < floor
        below = max(below, float(np.abs(band).max(where=is_below, initial=0.0)))
        if below * MIN_RATIO > top:
            return None
        above = min(above, float(band.min(where=~is_below, initial=top)))
    return (below, above) if below > 0 else None


def _connects_all(matrix: NDArray[np.float64], limit: float) -> bool:
    """Whether the entries under `limit` join all cities, in either direction."""
    reached = np.zeros(len(matrix), bool)
    reached[0] = True
    waiting = [0]
    while waiting and not reached.all():
        city = waiting.pop()
        found = np.flatnonzero(((matrix[city] < limit) | (matrix[:, city] < limit)) & ~reached)
        reached[found] = True
        waiting += found.tolist()
    return bool(reached.all())
