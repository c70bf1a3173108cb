"""The unit in which the simplex method counts lengths, so that its tolerances suit them."""

import numpy as np

from nnopt.runtime.programs import Floats

_ALIKE = 1e-9  # Of their size. Lengths that differ by less differ by rounding.
_LEAST_SPREAD = 1e-3  # Of a typical length.
_LEAST_UNIT = 1e-6  # Of the best tour's mean edge, which may hold a placeholder.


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


def _typical(lengths: Floats) -> float:
    sizes = np.sort(np.abs(lengths[lengths != 0]))
    return float(sizes[len(sizes) // 2]) if len(sizes) else 1.0
