"""Cities renumbered along a space-filling curve, with those at one point merged.

Near cities then lie near each other in memory, and repeated points can neither fill each other's
neighbour lists nor slow the k-d tree.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.geometry.neighbours import nearest_points
from nnopt.geometry.pool import Pairs, bridging_pairs
from nnopt.geometry.space import Space
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run

NEIGHBOURS = 10  # kept for each site: nearly all edges of a good tour lead to one of them
_KEY_BITS = 52  # of a place on the curve: what a float64 holds exactly
_MOST_AXES = 8  # that the curve runs through; more would leave too few bits for each
_COPIES_FOR_DETOURS = 3  # sites at one point, where passing it again can shorten a tour


class Sites:
    """The distinct points of a space, in Z-order. The cities in `apart` are never merged.

    Attributes:
        first_city: By site, one of its cities.
        space: The sites' own points.
        scale: By site, the size of the largest cell of the quadtree in which it comes first.
    """

    def __init__(self, space: Space, apart: ArrayLike = ()) -> None:
        keys = curve_keys(space.points)
        cities = np.argsort(keys)
        keys = keys[cities]
        opens_site = np.concatenate(([True], keys[1:] != keys[:-1]))
        if not opens_site.all():
            alone = np.zeros(len(cities), bool)
            alone[np.asarray(apart, np.int64)] = True
            # Different points can share a key, so cities with equal keys are compared in full.
            tied = np.flatnonzero(~opens_site | ~np.r_[opens_site[1:], True])
            some = cities[tied]
            some = some[np.lexsort((some, alone[some], *space.points[some].T, keys[tied]))]
            cities[tied] = some
            moved = (np.diff(space.points[some], axis=0) != 0).any(axis=1)
            opens_site[tied[1:]] |= moved | alone[some[1:]]
            if space.detours_pay:
                for _ in range(_COPIES_FOR_DETOURS - 1):
                    opens_site[1:] |= opens_site[:-1].copy()
            keys = keys[opens_site]
        self._cities = cities
        self._bounds = np.concatenate((opens_site, [True])).nonzero()[0]
        self._neighbours: NDArray[np.uint32] | None = None
        self._bridges: list[Pairs] | None = None
        self.first_city = cities[opens_site]
        self.space = space._replace(points=np.take(space.points, self.first_city, axis=0))
        # The scale is the highest bit in which a key differs from the one before.
        self.scale: NDArray[Any] = np.full(len(keys), _KEY_BITS + 1, np.int8)
        self.scale[1:] = np.frexp(keys[1:] ^ keys[:-1])[1]

    def __len__(self) -> int:
        return len(self.first_city)

    def cities_in(self, order: NDArray[np.integer]) -> NDArray[np.int64]:
        """Return the cities of these sites, in turn."""
        if len(self) == len(self._cities):
            return self._cities[order]
        counts = np.diff(self._bounds)[order]
        shifts = np.repeat(self._bounds[order] - (np.cumsum(counts) - counts), counts)
        return self._cities[shifts + np.arange(len(shifts))]

    def sites_of(self, cities: NDArray[np.integer]) -> NDArray[np.int64]:
        """Return the site of each of these cities."""
        site_of = np.empty(len(self._cities), np.int64)
        site_of[self._cities] = np.arange(len(self)).repeat(self._bounds[1:] - self._bounds[:-1])
        return site_of[cities]

    def neighbours(self, run: Run) -> NDArray[np.uint32] | None:
        """Return each site's nearest sites, found once. None if the run stops first."""
        if self._neighbours is None:
            self._neighbours = nearest_points(self.space, NEIGHBOURS, run)
        return self._neighbours

    def bridges(self, run: Run) -> list[Pairs]:
        """Return edges that cross the gaps between clusters, found once. Some may be missing if
        the run stops first."""
        if self._bridges is not None:
            return self._bridges
        nearest = self.neighbours(run)
        bridges = [] if nearest is None else bridging_pairs(self.space, nearest, run)
        self._bridges = None if run.should_stop() else bridges
        return bridges


def curve_keys(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return each point's place on the Z-order curve through the widest axes."""
    lows = np.array([axis.min() for axis in points.T])
    widths = np.array([axis.max() for axis in points.T]) - lows
    axes = np.argsort(-widths, kind="stable")[:_MOST_AXES].copy()
    bits = _KEY_BITS // len(axes)
    keys = np.empty(len(points), np.int64)
    _interleave(
        points, axes, lows, float(widths.max()) or 1.0, bits, _spread_bytes(len(axes)), keys
    )
    return keys


@functools.cache
def _spread_bytes(axes: int) -> NDArray[np.int64]:
    return np.sum([(np.arange(256) >> bit & 1) << bit * axes for bit in range(8)], axis=0)


@kernel
def _interleave(
    points: NDArray[np.float64],
    axes: NDArray[np.int64],
    lows: NDArray[np.float64],
    width: float,
    bits: int,
    spread_bytes: NDArray[np.int64],
    keys: NDArray[np.int64],
) -> None:
    """Write each point's key: the bits of its cell number on each axis, taken in turn.

    `spread_bytes` maps a byte to the same bits with a gap for each other axis between them.
    """
    for point in range(len(points)):
        key = 0
        for axis in axes:
            cell = int((points[point, axis] - lows[axis]) / width * ((1 << bits) - 1))
            key <<= 1
            for low_bit in range(0, bits, 8):
                key |= spread_bytes[(cell >> low_bit) & 255] << (low_bit * len(axes))
        keys[point] = key
