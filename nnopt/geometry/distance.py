"""The one distance function, shared by every kernel and by the evaluator."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline, kernel

# The rules with a Euclidean length inside come first, so that one comparison tells them.
EUC, EUCLIDEAN, CEIL, ATT = range(4)
MAN, MANHATTAN, MAX, CHEBYSHEV, GEO, HAVERSINE, MATRIX, SPLIT_MATRIX = range(4, 12)

EARTH_RADIUS_KM = 6371.0088  # the mean radius
_TSPLIB_RADIUS_KM = 6378.388
_TSPLIB_PI = 3.141592  # the published optima depend on this rounding


class Rule(NamedTuple):
    tag: int
    dimensions: int | None  # None: any number of coordinates
    integral: bool


RULES = {
    "euclidean": Rule(EUCLIDEAN, None, False),
    "manhattan": Rule(MANHATTAN, None, False),
    "haversine": Rule(HAVERSINE, 2, False),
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

    `data` holds a row per city: two or more coordinates (radians on the sphere), or distances.
    Under SPLIT_MATRIX, city c is two nodes, 2c to arrive at and 2c + 1 to leave from, which makes
    one-way distances symmetric; two nodes of the same kind are `barrier` apart.
    """

    tag: int
    data: NDArray[np.float64]
    hub: int = -1  # an extra, last node at no distance from any other, which closes an open path
    barrier: float = math.inf  # what a forbidden edge costs

    @property
    def size(self) -> int:
        return len(self.data) * (2 if self.tag == SPLIT_MATRIX else 1) + (self.hub >= 0)

    @property
    def has_points(self) -> bool:
        return self.tag not in (MATRIX, SPLIT_MATRIX)

    @property
    def on_sphere(self) -> bool:
        return self.tag in (GEO, HAVERSINE)


def point_metric(points: NDArray[np.float64], rule: str) -> Metric:
    """The metric of (n, d) points, d >= 2, under a rule in `RULES`."""
    tag = RULES[rule].tag
    if tag == GEO:
        degrees = np.trunc(points)
        points = _TSPLIB_PI * (degrees + 5.0 * (points - degrees) / 3.0) / 180.0
    elif tag == HAVERSINE:
        points = np.radians(points)
    return Metric(tag, np.require(points, np.float64, ["C", "W"]))


def matrix_metric(matrix: ArrayLike) -> Metric:
    """The metric of a square matrix, whose rows are the origins."""
    return Metric(MATRIX, np.require(matrix, np.float64, ["C", "W"]))


def distances(metric: Metric, origins: ArrayLike, destinations: ArrayLike) -> NDArray[np.float64]:
    """Distances between cities, broadcast as NumPy does. The indices must be in range."""
    starts, ends = np.broadcast_arrays(np.asarray(origins), np.asarray(destinations))
    lengths = np.empty(starts.shape)
    starts, ends = (np.array(side, np.int32, order="C").ravel() for side in (starts, ends))
    _fill_distances(metric, starts, ends, lengths.ravel())
    return lengths


@kernel
def _fill_distances(
    metric: Metric, starts: NDArray[np.int32], ends: NDArray[np.int32], out: NDArray[np.float64]
) -> None:
    for pair in range(len(out)):
        out[pair] = distance(metric, starts[pair], ends[pair])


@inline
def distance(metric: Metric, i: int, j: int) -> float:
    """The distance from city i to another city j."""
    tag, data = metric.tag, metric.data
    if i == metric.hub or j == metric.hub:
        return 0.0
    a, b = np.uint32(i), np.uint32(j)  # unsigned indices skip Numba's test for negative ones
    if tag == MATRIX:
        length = data[a, b]
        return length if length < metric.barrier else metric.barrier
    if tag <= CEIL and data.shape[1] == 2:
        dx, dy = data[a, 0] - data[b, 0], data[a, 1] - data[b, 1]
        return _rounded(tag, math.sqrt(dx * dx + dy * dy))
    return _rarer_distance(tag, data, metric.barrier, signed(i), signed(j))


@inline
def _rounded(tag: int, length: float) -> float:
    if tag == EUC or tag == MAN or tag == MAX:
        return np.floor(length + 0.5)
    return np.ceil(length) if tag == CEIL or tag == ATT else length


@helper
def _rarer_distance(tag: int, data: NDArray[np.float64], barrier: float, i: int, j: int) -> float:
    """Kept out of line, so that the common rules stay small enough to inline everywhere."""
    if tag == SPLIT_MATRIX:
        if i >> 1 == j >> 1:
            return 0.0
        if i & 1 == j & 1:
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
    for axis in range(data.shape[1]):
        step = abs(data[i, axis] - data[j, axis])
        if tag == MAX or tag == CHEBYSHEV:
            total = max(total, step)
        else:
            total += step if tag == MAN or tag == MANHATTAN else step * step
    if tag <= ATT:
        total = math.sqrt(total / 10.0 if tag == ATT else total)
    return _rounded(tag, total)
