"""Which cities are near which."""

import contextlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.geometry.space import Space
from nnopt.runtime.deferred import spatial
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run
from nnopt.runtime.threads import blas_threads

# The work between two looks at the clock, a few milliseconds each.
_QUERIES_AT_ONCE = 4096  # of a k-d tree in the plane
_FEWEST_QUERIES_AT_ONCE = 16  # in many dimensions, where a query looks at most points
_DISTANCES_AT_ONCE = 2_000_000
_PRODUCTS_AT_ONCE = 200_000_000

_MOST_SCANNED = 130_000  # Pairs times axes. Up to here, trying all is faster than building a tree.
_MOST_TREE_AXES = 16  # With more, a k-d tree looks at most points, and far more slowly than BLAS.
_JITTER = 1e-6  # of the points' extent: enough to take a grid's points off their common circles

_Search = Callable[
    [NDArray[np.int64]], NDArray[np.int64]
]  # From points to their nearest, in order.


def nearest_points(space: Space, count: int, run: Run) -> NDArray[np.uint32] | None:
    """Return each point's `count` nearest others, nearest first. None if the run stops first."""
    if run.should_stop():
        return None
    points = space.points
    if len(points) ** 2 * points.shape[1] <= _MOST_SCANNED:
        return cheapest_edges(Metric(space.norm, points), np.zeros(len(points)), count, run)
    nearest = np.empty((len(points), min(count, len(points) - 1)), np.uint32)
    by_products = points.shape[1] > _MOST_TREE_AXES and space.minkowski_power == 2
    search, batch = (_product_search if by_products else _tree_search)(space, nearest.shape[1] + 1)

    def query(first: int) -> bool:
        if run.should_stop():
            return False
        rows = np.arange(first, min(first + batch, len(points)))
        found = search(rows)
        # Among points at no distance, a point need not find itself first.
        nearest[rows] = np.where(found[:, 1:] == rows[:, None], found[:, :1], found[:, 1:])
        return True

    with blas_threads(1) if by_products else contextlib.nullcontext():
        return nearest if all(run.map(query, range(0, len(points), batch))) else None


def _tree_search(space: Space, count: int) -> tuple[_Search, int]:
    """Return a search by k-d tree, and how many points to give it at once."""
    points = space.points
    tree = spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
    batch = _QUERIES_AT_ONCE * 8 // max(points.shape[1] ** 2, 8)  # Many axes make a slow tree.

    def search(rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return tree.query(points[rows], range(1, count + 1), p=space.minkowski_power)[1]

    return search, max(batch, _FEWEST_QUERIES_AT_ONCE)


def _product_search(space: Space, count: int) -> tuple[_Search, int]:
    """Return a search that compares all pairs by a matrix product, and its batch size."""
    points = space.points - space.points.mean(axis=0)
    half_squares = np.einsum("ij,ij->i", points, points) / 2

    def search(rows: NDArray[np.int64]) -> NDArray[np.int64]:
        # This is half the squared distance, less a term that is the same along each row.
        remoteness = half_squares - points[rows] @ points.T
        found = np.argpartition(remoteness, count - 1, axis=1)[:, :count]
        return np.take_along_axis(found, np.take_along_axis(remoteness, found, 1).argsort(), 1)

    products = len(points) * (points.shape[1] + 100)  # Selecting costs as much as 100 axes.
    return search, max(_PRODUCTS_AT_ONCE // products, _FEWEST_QUERIES_AT_ONCE)


def cheapest_edges(
    metric: Metric, penalties: NDArray[np.float64], count: int, run: Run
) -> NDArray[np.uint32] | None:
    """Return for each city the `count` others with the least distance plus penalty, in order.

    It tries all pairs, so any metric will do. None if the run stops first.
    """
    size = metric.size
    cheapest = np.empty((size, min(count, size - 1)), np.uint32)
    costs = np.empty(cheapest.shape[1])
    batch = max(_DISTANCES_AT_ONCE // size, 1)
    for first in range(0, size, batch):
        if run.should_stop():
            return None
        _scan_rows(metric, penalties, first, min(first + batch, size), cheapest, costs)
    return cheapest


@kernel
def _scan_rows(
    metric: Metric,
    penalties: NDArray[np.float64],
    first: int,
    last: int,
    cheapest: NDArray[np.uint32],
    costs: NDArray[np.float64],
) -> None:
    """Fill the rows of `cheapest` from `first` up to `last`. `costs` is scratch for one row."""
    size, count = cheapest.shape
    for city in range(first, last):
        found = 0
        # Starting at the city itself keeps ties from all going to the first few cities.
        for step in range(city + 1, city + size):
            other = step if step < size else step - size
            cost = distance(metric, city, other) + penalties[other]
            if found == count and cost >= costs[count - 1]:
                continue
            found = min(found + 1, count)
            insert_sorted(costs, cheapest[city], found - 1, cost, other)


def delaunay_edges(space: Space, chosen: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the (m, 2) edges of the triangulation of some points in a plane or on the sphere.

    They cross the empty stretches between clusters, which nearest neighbours never do. In more
    dimensions, or for points on one line, there are none.
    """
    points = space.points[chosen]
    if space.on_sphere:  # stereographic projection keeps circles, and so the triangulation
        points = points[:, :2] / (1 + 1e-9 - points[:, 2:] * np.sign(-points[:, 2].mean() or 1))
    if points.shape[1] != 2 or len(points) < 4:
        return np.empty((0, 2), np.int64)
    points = points - points.mean(axis=0)
    # Qhull is many times slower on grids, whose points share circles, unless they are moved a bit.
    jitter = np.random.default_rng(0).random(points.shape) * _JITTER * np.abs(points).max()
    try:
        triangles = chosen[spatial.Delaunay(points + jitter, qhull_options="Qbb Qz Q5").simplices]
    except spatial.QhullError:
        return np.empty((0, 2), np.int64)
    return np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
