"""The one distance function, shared by every kernel and by the evaluator."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline, kernel

# The tags of the distance rules. Kernels rely on their order: the rules with a Euclidean length
# inside come first, and the matrices last, so that one comparison tells each group.
EUC = 0  # Euclidean, rounded to the nearest whole number
EUCLIDEAN = 1
CEIL = 2  # Euclidean, rounded up
TRUNCATED = 3  # Euclidean, cut off after one decimal
ATT = 4  # TSPLIB's pseudo-Euclidean rule
MAN = 5  # Manhattan, rounded
MANHATTAN = 6
MAX = 7  # Chebyshev, rounded
CHEBYSHEV = 8
COSINE = 9  # one minus the cosine of the angle between two vectors
GEO = 10  # TSPLIB's whole kilometres on an idealised Earth
HAVERSINE = 11
MATRIX = 12
SPLIT_MATRIX = 13

PAIRS_AT_ONCE = 4_000_000  # in one kernel call, which keeps the copies of the indices small
EARTH_RADIUS_KM = 6371.0088  # the mean radius
_TSPLIB_RADIUS_KM = 6378.388  # as TSPLIB defines the rule GEO
_TSPLIB_PI = 3.141592  # the published optima depend on this rounding


class Rule(NamedTuple):
    """A distance rule that users can name."""

    tag: int
    dimensions: int | None  # None: any number of coordinates
    integral: bool  # whether its distances are whole numbers


RULES = {
    "euclidean": Rule(EUCLIDEAN, None, False),
    "manhattan": Rule(MANHATTAN, None, False),
    "chebyshev": Rule(CHEBYSHEV, None, False),
    "cosine": Rule(COSINE, None, False),
    "haversine": Rule(HAVERSINE, 2, False),
    "truncated": Rule(TRUNCATED, None, False),
    "EUC_2D": Rule(EUC, 2, True),
    "EUC_3D": Rule(EUC, 3, True),
    "MAN_2D": Rule(MAN, 2, True),
    "MAN_3D": Rule(MAN, 3, True),
    "MAX_2D": Rule(MAX, 2, True),
    "MAX_3D": Rule(MAX, 3, True),
    "CEIL_2D": Rule(CEIL, 2, True),
    "ATT": Rule(ATT, 2, True),
    "GEO": Rule(GEO, 2, True),
}


class Metric(NamedTuple):
    """Distances between cities, in the form that kernels take.

    `data` holds a row per city: its distances, or two or more coordinates, which are radians on
    the sphere and a unit vector under COSINE. Under SPLIT_MATRIX, city c is two nodes, 2c to arrive
    at and 2c + 1 to leave from, which makes one-way distances symmetric; two nodes of the same
    kind are `barrier` apart.
    """

    tag: int
    data: NDArray[np.float64]
    hub: int = -1  # an extra, last node at no distance from any other, which closes an open path
    barrier: float = math.inf  # what a forbidden edge costs

    @property
    def size(self) -> int:
        """The number of nodes, with both halves of a split city and the hub."""
        return len(self.data) * (2 if self.tag == SPLIT_MATRIX else 1) + (self.hub >= 0)

    @property
    def has_points(self) -> bool:
        """Whether `data` holds coordinates."""
        return self.tag not in (MATRIX, SPLIT_MATRIX)

    @property
    def axes(self) -> int:
        """The number of coordinates, which is 0 for a matrix."""
        return self.data.shape[1] if self.has_points else 0

    @property
    def on_sphere(self) -> bool:
        """Whether `data` holds latitude and longitude."""
        return self.tag in (GEO, HAVERSINE)


def point_metric(points: NDArray[np.float64], rule: str) -> Metric:
    """Return the metric of (n, d) points, d >= 2, under a rule in `RULES`."""
    tag = RULES[rule].tag
    if tag == GEO:
        degrees = np.trunc(points)
        points = _TSPLIB_PI * (degrees + 5.0 * (points - degrees) / 3.0) / 180.0
    elif tag == HAVERSINE:
        points = np.radians(points)
    elif tag == COSINE:
        points = points / np.abs(points).max(axis=1, keepdims=True)  # no square can underflow
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    return Metric(tag, np.require(points, np.float64, ["C", "W"]))


def matrix_metric(matrix: ArrayLike) -> Metric:
    """Return the metric of a square matrix, whose rows are the origins."""
    return Metric(MATRIX, np.require(matrix, np.float64, ["C", "W"]))


def distances(metric: Metric, origins: ArrayLike, destinations: ArrayLike) -> NDArray[np.float64]:
    """Return distances between cities, broadcast as NumPy does. Indices must be in range."""
    pairs = np.broadcast(origins, destinations)
    lengths = np.empty(pairs.shape)
    if pairs.size <= PAIRS_AT_ONCE:
        indices = np.empty((2, *pairs.shape), np.int32)
        indices[0], indices[1] = origins, destinations
        _fill_distances(metric, indices[0].ravel(), indices[1].ravel(), lengths.ravel())
        return lengths
    starts, ends = np.broadcast_arrays(origins, destinations)
    rows_at_once = PAIRS_AT_ONCE // lengths[0].size
    for first in range(0, len(lengths), rows_at_once or 1):
        rows = slice(first, first + rows_at_once) if rows_at_once else first
        lengths[rows] = distances(metric, starts[rows], ends[rows])
    return lengths


def distance_matrix(metric: Metric) -> NDArray[np.float64]:
    """Return the distances between all nodes of a symmetric metric, with a zero diagonal."""
    matrix = np.empty((metric.size, metric.size))
    _fill_matrix(metric, matrix)
    return matrix


@kernel
def _fill_matrix(metric: Metric, matrix: NDArray[np.float64]) -> None:
    """Write each distance into both triangles of `matrix`."""
    for row in range(len(matrix)):
        matrix[row, row] = 0.0
        for column in range(row):
            matrix[row, column] = matrix[column, row] = distance(metric, row, column)


@kernel
def _fill_distances(
    metric: Metric, starts: NDArray[np.int32], ends: NDArray[np.int32], out: NDArray[np.float64]
) -> None:
    """Write the distance from each of `starts` to the same entry of `ends` into `out`."""
    for pair in range(len(out)):
        out[pair] = distance(metric, starts[pair], ends[pair])


@inline
def distance(metric: Metric, i: int, j: int) -> float:
    """Return the distance from city i to another city j."""
    tag, data = metric.tag, metric.data
    if i == metric.hub or j == metric.hub:
        return 0.0
    a, b = np.uint32(i), np.uint32(j)  # unsigned indices skip Numba's test for negative ones
    if tag == MATRIX:
        length = data[a, b]
        return length if length < metric.barrier else metric.barrier
    if tag <= TRUNCATED and data.shape[1] == 2:
        dx, dy = data[a, 0] - data[b, 0], data[a, 1] - data[b, 1]
        return _rounded(tag, math.sqrt(dx * dx + dy * dy))
    return _rarer_distance(tag, data, metric.barrier, signed(i), signed(j))


@inline
def _rounded(tag: int, length: float) -> float:
    """Return a length rounded as its rule requires, which for some is not at all."""
    if tag == EUC or tag == MAN or tag == MAX:
        return np.floor(length + 0.5)
    if tag == TRUNCATED:
        return np.floor(10.0 * length) / 10.0
    return np.ceil(length) if tag == CEIL or tag == ATT else length


@helper
def _rarer_distance(tag: int, data: NDArray[np.float64], barrier: float, i: int, j: int) -> float:
    """Return the distance under any rule but a plain matrix.

    It is kept out of line, so that the common rules stay small enough to inline everywhere.
    """
    if tag == SPLIT_MATRIX:
        if i >> 1 == j >> 1:  # the two nodes of one city
            return 0.0
        if i & 1 == j & 1:  # two arrivals, or two departures
            return barrier
        length = data[i >> 1, j >> 1] if i & 1 else data[j >> 1, i >> 1]
        return length if length < barrier else barrier
    if tag == GEO:
        q1 = math.cos(data[i, 1] - data[j, 1])
        q2 = math.cos(data[i, 0] - data[j, 0])
        q3 = math.cos(data[i, 0] + data[j, 0])
        cosine = 0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3)
        return np.floor(_TSPLIB_RADIUS_KM * math.acos(max(-1.0, min(cosine, 1.0))) + 1.0)
    if tag == HAVERSINE:
        north = math.sin(0.5 * (data[i, 0] - data[j, 0]))
        east = math.sin(0.5 * (data[i, 1] - data[j, 1]))
        chord = north * north + math.cos(data[i, 0]) * math.cos(data[j, 0]) * (east * east)
        return 2.0 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(chord, 1.0)))
    total = 0.0
    if tag == COSINE:  # for unit vectors this is 1 - u.v, without its loss of digits near 0
        for axis in range(data.shape[1]):
            total += (data[i, axis] - data[j, axis]) ** 2
        return 0.5 * total
    for axis in range(data.shape[1]):
        step = abs(data[i, axis] - data[j, axis])
        if tag == MAX or tag == CHEBYSHEV:
            total = max(total, step)
        else:
            total += step if tag == MAN or tag == MANHATTAN else step * step
    if tag <= ATT:
        total = math.sqrt(total / 10.0 if tag == ATT else total)
    return _rounded(tag, total)
