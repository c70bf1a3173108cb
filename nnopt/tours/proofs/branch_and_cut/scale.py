"""The simplex method's unit of length, and the proof's tolerance, which must suit the lengths."""

import numpy as np

from nnopt.runtime.arrays import Floats

_ALIKE = 1e-9  # Of their size. Lengths that differ by less differ by rounding.
_LEAST_SPREAD = 1e-3  # Of a typical length.
_LEAST_UNIT = 1e-6  # Of the best tour's mean edge, which may hold a placeholder.
_TOLERANCE = 1e-9  # Of a tour's length.
_LEAST_TOLERANCE = 1e-12  # Of its length with outliers. The duals resolve no less.
_OUTLIER = 1000  # Typical legs. A longer leg counts as this long in the tolerance.


def unit_of_edges(lengths: Floats) -> float:
    """Return a typical edge's length, less most of any constant that all edges share."""
    typical, lengths = _typical(lengths), np.sort(lengths[lengths != 0])
    spread = float(lengths[9 * len(lengths) // 10] - lengths[0]) if len(lengths) else 0.0
    if spread < _ALIKE * typical:
        return typical
    return min(max(spread, _LEAST_SPREAD * typical), typical)


def unit_with_tour(unit: float, legs: Floats) -> float:
    """Correct the edges' unit by a good tour, since they may be mostly placeholders."""
    return max(min(unit, _typical(legs)), _LEAST_UNIT * float(np.abs(legs).mean()))


def tolerance_of(legs: Floats) -> float:
    """Return the least gain on a tour that counts, where distances are not whole.

    A leg of 1e9 or -1e9, as users write to forbid or force an edge, must not hide the other legs.
    """
    sizes = np.abs(legs)
    usual = np.minimum(sizes, _OUTLIER * _typical(legs))
    return max(_TOLERANCE * float(usual.sum()), _LEAST_TOLERANCE * float(sizes.sum()))


def _typical(lengths: Floats) -> float:
    sizes = np.sort(np.abs(lengths[lengths != 0]))
    return float(sizes[len(sizes) // 2]) if len(sizes) else 1.0
