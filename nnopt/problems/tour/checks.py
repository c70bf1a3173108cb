"""What a tour problem accepts: size limits, and checks of points and matrices."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import RULES
from nnopt.problems.tour.symmetry import BAND_ROWS, even_out_rounding, mirror_triangle
from nnopt.runtime.strips import is_symmetric

MAX_POINTS = 10_000_000  # cities with coordinates, whose memory is linear
MAX_COORDINATES = 50_000_000  # of all cities together: 400 MB
MAX_MATRIX_CITIES = 20_000  # 3.2 GB, at 8 bytes for each pair
EXACT_TOTAL = 2**53  # float64 holds every whole number up to here
MAX_MAGNITUDE = 1e150  # its square is still finite, and that of its reciprocal above zero

CityName = Callable[[int], str]


def check_size(cities: int, *, matrix: bool, advice: str = "") -> None:
    """Refuse a number of cities before anything of that size is built."""
    limit = MAX_MATRIX_CITIES if matrix else MAX_POINTS
    if cities > limit:
        kind = "a matrix or graph" if matrix else "coordinates"
        raise InputError(
            f"{cities:,} cities are too many: the limit for {kind} is {limit:,}{advice}"
        )
    if cities < 1:
        raise InputError("there are no cities")


def count_rows(table: Any, what: str) -> int:
    """Return a table's length without converting it, so that its size can be checked first."""
    try:
        return len(table)
    except TypeError:
        raise InputError(f"{what} must be a dense 2-D array, not {type(table).__name__}") from None


def number_table(table: Any, what: str) -> NDArray[Any]:
    """Return a table as a 2-D array that may hold numbers, or refuse it as `what`."""
    try:
        array = np.asarray(table)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    if array.ndim != 2:
        raise InputError(f"{what} must have a row for each city, not the shape {array.shape}")
    if array.dtype.kind not in "iufO":
        raise InputError(f"{what} must hold real numbers, not {array.dtype.name}")
    return array


def _float_copy(array: NDArray[Any], what: str) -> NDArray[np.float64]:
    try:
        return np.array(array, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must hold real numbers: {error}") from None


def known_rule(rule: Any) -> str:
    """Return a rule's name as `RULES` spells it, or refuse it."""
    for name in RULES:
        if isinstance(rule, str) and rule.lower() == name.lower():
            return name
    raise InputError(f"unknown distance rule {rule!r}; choose from {', '.join(RULES)}")


def checked_points(points: Any, rule: str, name_of: CityName) -> NDArray[np.float64]:
    """Return a private (n, d) copy of the points, with d >= 2."""
    array = number_table(points, "the points")
    needed, given = RULES[rule].dimensions, array.shape[1]
    if given == 0 or needed not in (None, given):
        raise InputError(f"{rule} takes {needed or 'some'} coordinates for each city, not {given}")
    if array.size > MAX_COORDINATES:
        raise InputError(
            f"{array.size:,} coordinates are too many: the limit is {MAX_COORDINATES:,}"
        )
    array = _float_copy(array, "the points")
    if np.ma.isMaskedArray(points):
        array[np.ma.getmaskarray(points)] = np.nan
    largest = np.maximum(array.max(), -array.min())
    if not largest <= MAX_MAGNITUDE:
        city, axis = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0]
        raise InputError(
            f"city {name_of(city)} has the coordinate {array[city, axis]}; "
            f"coordinates must be finite, and at most {MAX_MAGNITUDE:g}"
        )
    if 0 < largest < 1 / MAX_MAGNITUDE:
        raise InputError(f"all coordinates are below {1 / MAX_MAGNITUDE:g}; scale them up")
    if rule == "haversine":
        check_degrees(array, name_of)
    elif rule == "cosine":
        _check_directions(array, name_of)
    elif RULES[rule].integral and rule != "GEO":
        spans = sum(float(np.ptp(column)) for column in array.T)
        _check_total(len(array) * (spans + 1), "scale the points down, or use an unrounded metric")
    return array if given > 1 else np.column_stack([array, np.zeros(len(array))])


def _check_directions(points: NDArray[np.float64], name_of: CityName) -> None:
    has_direction = points.any(axis=1)
    if not has_direction.all():
        raise InputError(
            f"city {name_of(int(has_direction.argmin()))} has only zeros for coordinates, "
            "so it has no cosine distance"
        )


def check_degrees(points: NDArray[np.float64], name_of: CityName) -> None:
    """Refuse points that cannot be latitude and longitude, in degrees."""
    for column, what, limit in zip(points.T, ("latitude", "longitude"), (90, 360), strict=True):
        city = int(np.abs(column).argmax())
        if abs(column[city]) > limit:
            raise InputError(
                f"city {name_of(city)} has the {what} {column[city]:g}, beyond ±{limit}; "
                "points are latitude, then longitude, in degrees"
            )


def uncondensed(distances: Any) -> Any:
    """Return SciPy's condensed matrix, a flat upper triangle, as a square.

    Anything else comes back as it is.
    """
    is_flat_list = (
        isinstance(distances, list | tuple) and distances and isinstance(distances[0], Real)
    )
    if not is_flat_list and getattr(distances, "ndim", None) != 1:
        return distances
    pairs = count_rows(distances, "the matrix")
    size = (1 + math.isqrt(1 + 8 * pairs)) // 2
    if size * (size - 1) // 2 != pairs:
        raise InputError(
            f"the matrix must be square, or condensed to n(n - 1)/2 distances, not {pairs:,}"
        )
    check_size(size if pairs else 0, matrix=True)
    from scipy.spatial.distance import squareform

    flat = number_table([distances], "the matrix")[0]
    if np.ma.isMaskedArray(distances):
        flat = np.where(np.ma.getmaskarray(distances), np.inf, flat)
    return squareform(flat)


def checked_matrix(
    distances: Any, symmetric: bool | None, name_of: CityName
) -> tuple[NDArray[np.float64], bool, bool]:
    """Return a private copy with a zero diagonal, whether it is symmetric, and whether integral.

    The masked cells of a masked array are empty: mirrored if `symmetric`, or else forbidden.
    """
    if not isinstance(symmetric, bool | np.bool_ | None):
        raise InputError(f"symmetric must be True, False or None, not {symmetric!r}")
    symmetric = None if symmetric is None else bool(symmetric)
    given = number_table(distances, "the matrix")
    if given.shape[0] != given.shape[1]:
        raise InputError(f"the matrix must be square, not {given.shape[0]} by {given.shape[1]}")
    matrix = _float_copy(given, "the matrix")
    empty = np.ma.getmaskarray(distances) if np.ma.isMaskedArray(distances) else None
    if empty is not None:
        matrix[empty] = np.nan
    np.fill_diagonal(matrix, 0.0)
    mirror_triangle(matrix, symmetric)
    if empty is not None:
        matrix[(empty | empty.T if symmetric else empty) & np.isnan(matrix)] = np.inf
    whole, longest_tour = _check_entries(matrix, name_of)
    if whole and given.dtype.kind != "f":
        _check_total(longest_tour, "scale the distances down, and write inf to forbid an edge")
    found_symmetric = is_symmetric(matrix)
    if not found_symmetric and symmetric is not False:
        precision = np.float32 if given.dtype == np.float32 else np.float64
        epsilon = 0.0 if whole else float(np.finfo(precision).eps)
        found_symmetric = even_out_rounding(matrix, epsilon, bool(symmetric), name_of)
    return matrix, found_symmetric, whole and longest_tour < EXACT_TOTAL


def is_integral(matrix: NDArray[np.float64]) -> bool:
    """Whether every tour of a checked matrix has a whole length that adds up exactly."""
    whole, longest_tour = _check_entries(matrix, str)
    return whole and longest_tour < EXACT_TOTAL


def _check_entries(matrix: NDArray[np.float64], name_of: CityName) -> tuple[bool, float]:
    """Refuse NaN and overflow. Return whether all entries are whole, and a cap on any tour."""
    whole, longest_tour = True, 0.0
    for first in range(0, len(matrix), BAND_ROWS):
        band = matrix[first : first + BAND_ROWS]
        sizes = np.where(band == np.inf, 0.0, np.abs(band))
        if not sizes.max() <= MAX_MAGNITUDE:
            row, column = np.argwhere(~(sizes <= MAX_MAGNITUDE))[0]
            raise InputError(
                f"the distance from {name_of(first + row)} to {name_of(column)} is "
                f"{band[row, column]}; give a number up to {MAX_MAGNITUDE:g}, "
                "or inf to forbid the edge"
            )
        longest_tour += float(sizes.max(axis=1).sum())
        whole = whole and np.array_equal(sizes, np.floor(sizes))
    return whole, longest_tour


def _check_total(longest_tour: float, advice: str) -> None:
    if longest_tour >= EXACT_TOTAL:
        raise InputError(f"a tour could be longer than 2^53, too large to add up exactly; {advice}")


def check_tour(order: NDArray[np.int64], size: int) -> None:
    """Refuse an order that is empty, or holds anything but the positions of cities."""
    if not len(order) or order.min() < 0 or order.max() >= size:
        raise InputError(
            f"a tour must list positions from 0 to {size - 1}; "
            "convert an array of names with problem.positions(names)"
        )


def checked_pairs(origins: Any, destinations: Any, size: int) -> list[NDArray[np.int64]]:
    """Return two arrays of valid positions that broadcast to not too many pairs."""
    sides = [np.asarray(origins), np.asarray(destinations)]
    for side in sides:
        if side.size and (side.dtype.kind not in "iu" or side.min() < 0 or side.max() >= size):
            raise InputError(
                f"origins and destinations must both be positions from 0 to {size - 1}; "
                "convert names with problem.positions(names)"
            )
    try:
        pairs = math.prod(np.broadcast_shapes(sides[0].shape, sides[1].shape))
    except ValueError:
        shapes = " and ".join(str(side.shape) for side in sides)
        raise InputError(f"origins and destinations of shapes {shapes} do not pair up") from None
    if pairs > MAX_MATRIX_CITIES**2:
        raise InputError(
            f"{pairs:,} distances are too many: the limit is a matrix of {MAX_MATRIX_CITIES:,} "
            "cities; ask for some origins at a time"
        )
    return [side.astype(np.int64, copy=False) for side in sides]
