"""Whether a distance matrix is symmetric but for rounding, or by one triangle."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError

BAND_ROWS = 64  # rows of a matrix handled in one step, which keeps temporaries small
ROUNDING_STEPS = 8  # units in the last place by which two ways to one distance may differ
# A difference such as 1 - r has the rounding error of its terms, however small it is itself.
CANCELLATION_POWER = 0.6  # epsilon to this power is allowed too, in nearest-neighbour distances


def mirror_triangle(matrix: NDArray[np.float64], symmetric: bool | None) -> None:
    """Fill in, in place, what a symmetric matrix leaves out: a triangle, or cells that are NaN.

    Raises:
        InputError: One triangle is blank, and `symmetric` does not say what that means.
    """
    if symmetric is False or (symmetric is None and len(matrix) == 2):  # one cell is no pattern
        return
    # An infinite triangle is stated, not left out, unless the matrix is said to be symmetric.
    blank = [_is_blank_below(side, allow_inf=bool(symmetric)) for side in (matrix, matrix.T)]
    if blank[0] != blank[1]:
        if symmetric is None:
            raise InputError(
                f"the {'lower' if blank[0] else 'upper'} triangle of the matrix is all zero or "
                "empty; pass symmetric=True (--symmetric) to mirror the other triangle, or "
                "symmetric=False to take the distances as one-way"
            ).assuming(symmetric=True)
        target = matrix if blank[0] else matrix.T
        for row in range(1, len(matrix)):
            target[row, :row] = target[:row, row]
    elif symmetric:
        for _, there, back in _opposite_bands(matrix):
            np.copyto(there, back, where=np.isnan(there))
            np.copyto(back, there, where=np.isnan(back))


def _is_blank_below(matrix: NDArray[np.float64], allow_inf: bool) -> bool:
    """Whether the lower triangle holds only zeros, or only empty cells."""
    rows = range(1, len(matrix))
    if not any(matrix[row, :row].any() for row in rows):
        return True
    is_given = np.isfinite if allow_inf else lambda cells: ~np.isnan(cells)
    return not any(is_given(matrix[row, :row]).any() for row in rows)


def even_out_rounding(
    matrix: NDArray[np.float64], epsilon: float, required: bool, name_of: Callable[[int], str]
) -> bool:
    """Make a matrix symmetric in place if only rounding keeps it from being so.

    Each pair keeps its lesser distance, so that a lower bound holds for the given numbers too.

    Args:
        matrix: Distances, without NaN.
        epsilon: The relative precision of the given numbers; 0 if they are exact.
        required: Whether the user said that the matrix is symmetric.
        name_of: A city's name, for the message.

    Returns:
        Whether the matrix is now symmetric. If not, it is unchanged.

    Raises:
        InputError: Symmetry is required, and two distances really disagree.
    """
    allowance = epsilon**CANCELLATION_POWER * _nearest_distance(matrix)
    for first, there, back in _opposite_bands(matrix):
        differs = ~np.isclose(there, back, rtol=ROUNDING_STEPS * epsilon, atol=allowance)
        if not differs.any():
            continue
        if not required:
            return False
        origin, destination = first + np.argwhere(differs)[0]
        raise InputError(
            f"the matrix is not symmetric: from {name_of(origin)} to {name_of(destination)} is "
            f"{matrix[origin, destination]:.15g}, and back is {matrix[destination, origin]:.15g}; "
            "leave out symmetric=True to take the distances as one-way"
        )
    for _, there, back in _opposite_bands(matrix):
        there[:] = back[:] = np.minimum(there, back)
    return True


def _nearest_distance(matrix: NDArray[np.float64]) -> float:
    """A typical distance from a city to its nearest neighbour, from a sample of the rows."""
    sizes = np.abs(matrix[:: len(matrix) // BAND_ROWS + 1])
    nearest = sizes.min(axis=1, where=sizes > 0, initial=np.inf)
    nearest = np.sort(nearest[np.isfinite(nearest)])
    return float(nearest[(len(nearest) - 1) // 2]) if len(nearest) else 0.0


def _opposite_bands(
    matrix: NDArray[np.float64],
) -> Iterator[tuple[int, NDArray[np.float64], NDArray[np.float64]]]:
    """Yield a first row, a band of rows from the diagonal on, and that band's mirror image."""
    for first in range(0, len(matrix), BAND_ROWS):
        band = slice(first, first + BAND_ROWS)
        yield first, matrix[band, first:], matrix[first:, band].T
