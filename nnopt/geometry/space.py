"""A space in which the cities of any metric are points, so that near ones can be found and a
ring can move among them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry import distance as rules
from nnopt.geometry.distance import Metric

# The unrounded norm that orders distances as each rule does. For the others it is Euclidean.
_NORMS = {
    rules.MAN: rules.MANHATTAN,
    rules.MANHATTAN: rules.MANHATTAN,
    rules.MAX: rules.CHEBYSHEV,
    rules.CHEBYSHEV: rules.CHEBYSHEV,
}
_MATRIX_AXES = 4  # coordinates that imitate a matrix: few enough for a k-d tree to be fast
_FARTHEST = 1e150  # the largest coordinate, so that squares stay finite


class Space(NamedTuple):
    """Points, and the norm under which they lie as near each other as their cities do."""

    points: NDArray[np.float64]
    norm: int = rules.EUCLIDEAN  # the tag of an unrounded rule
    on_sphere: bool = False  # the points are unit vectors, whose chords order as their arcs do
    detours_pay: bool = False  # a way through a third city can be much shorter than the direct one

    @property
    def minkowski_power(self) -> float:
        """The norm as SciPy's argument `p`."""
        return {rules.EUCLIDEAN: 2.0, rules.MANHATTAN: 1.0, rules.CHEBYSHEV: np.inf}[self.norm]


def space_of(metric: Metric) -> Space:
    """Return the cities' own coordinates, or for a matrix, coordinates that imitate it."""
    if not metric.has_points:
        return Space(_fast_map(metric.data))
    if metric.on_sphere:
        latitude, longitude = metric.data.T
        axes = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude)
        return Space(np.column_stack([*axes, np.sin(latitude)]), on_sphere=True)
    norm = _NORMS.get(metric.tag, rules.EUCLIDEAN)
    return Space(metric.data, norm, detours_pay=metric.tag == rules.COSINE)


def degrees_of(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the latitude and longitude of points on the sphere."""
    x, y, z = vectors.T
    return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))


def _fast_map(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return coordinates for a matrix, by FastMap (Faloutsos and Lin, 1995).

    Each axis joins two cities that the axes so far leave far apart. The method reads only a few
    rows, and is exact for distances in a plane.
    """
    points = np.zeros((len(matrix), _MATRIX_AXES))

    def unexplained(city: int) -> NDArray[np.float64]:
        """Return the squared distances from a city, less what the axes so far account for."""
        lengths = np.abs(matrix[city] / 2 + matrix[:, city] / 2)
        allowed = np.isfinite(lengths)
        lengths[~allowed] = lengths[allowed].max()
        return np.maximum(lengths**2 - ((points - points[city]) ** 2).sum(axis=1), 0.0)

    for axis in range(_MATRIX_AXES):
        from_first = unexplained(int(unexplained(0).argmax()))
        second = int(from_first.argmax())
        if not 0 < from_first[second] < np.inf:
            break
        span = from_first[second]
        # Distances that are far from metric can throw a point much further than any of them.
        scale = 2 * np.sqrt(span)
        most = _FARTHEST * scale
        points[:, axis] = np.clip(from_first + span - unexplained(second), -most, most) / scale
    return points
