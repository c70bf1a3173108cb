"""Random tour problems of the kinds that people solve, to train on."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, whole_number
from nnopt.problems.tour.problem import TSP

Points = NDArray[np.float64]
Random = np.random.Generator

_SPACING = 100  # the typical distance between neighbours, so that rounding makes a few ties


def _uniform(size: int, random: Random) -> Points:
    return random.random((size, 2))


def _clustered(size: int, random: Random) -> Points:
    """Gaussian clusters of unequal size and width."""
    count = max(2, round(size / random.uniform(8, 100)))
    cluster = random.choice(count, size, p=random.dirichlet(np.full(count, 2.0)))
    widths = random.uniform(0.03, 0.25) / np.sqrt(count) * random.lognormal(0, 0.4, (count, 2))
    return _uniform(count, random)[cluster] + widths[cluster] * random.normal(size=(size, 2))


def _towns(size: int, random: Random) -> Points:
    """Clusters within clusters, as on a map: each wave settles near the ones before."""
    points = _uniform(min(size, max(3, round(size * random.uniform(0.02, 0.3)))), random)
    while len(points) < size:
        count = min(len(points), size - len(points))
        reach = random.lognormal(-0.9, 0.7, (count, 1)) / np.sqrt(len(points))
        points = np.r_[
            points, random.choice(points, count) + reach * random.normal(size=(count, 2))
        ]
    return points


def _lattice(cells: NDArray[np.int64], side: int) -> Points:
    """The points of these cells, numbered row by row, of a square lattice in the unit square."""
    return np.column_stack(np.divmod(cells, side)) / side


def _grid(size: int, random: Random) -> Points:
    """A lattice with gaps, exact or with noise added."""
    side = int(np.ceil(np.sqrt(size / random.uniform(0.3, 1))))
    shake = random.choice([0, 0, 0.1, 0.25]) / side
    points = _lattice(random.choice(side * side, size, replace=False), side)
    return points + shake * random.normal(size=(size, 2))


def _drilling(size: int, random: Random) -> Points:
    """Holes in a circuit board: single and double rows, and a few on their own."""
    side = int(np.sqrt(size * random.uniform(4, 40))) + 2
    longest, upright = random.integers(4, max(side // 2, 5)), random.choice([0, 0.2, 0.5])
    cells: dict[int, None] = {}
    while len(cells) < size:
        length = 1 if random.random() < 0.3 else int(random.integers(2, longest + 1))
        rows = np.array([0, random.integers(1, 5)])[: random.integers(1, 3)]
        shape = np.reshape(np.meshgrid(np.arange(length), rows), (2, -1)).T
        holes = random.integers(side, size=2) + shape[:, :: -1 if random.random() < upright else 1]
        cells |= dict.fromkeys((holes[(holes < side).all(axis=1)] @ [side, 1]).tolist())
    return _lattice(np.array(list(cells)[:size]), side)


def _roads(size: int, random: Random) -> Points:
    """Stops along straight roads."""
    count = max(3, round(np.sqrt(size) * random.uniform(0.3, 1)))
    starts, ends = random.random((2, count, 2))[:, random.integers(count, size=size)]
    beside = random.uniform(0, 0.1) / np.sqrt(size) * random.normal(size=(size, 2))
    return starts + random.random((size, 1)) * (ends - starts) + beside


_LAYOUTS: dict[str, Callable[[int, Random], Points]] = {
    "uniform": _uniform,
    "clustered": _clustered,
    "towns": _towns,
    "grid": _grid,
    "drilling": _drilling,
    "roads": _roads,
}


def layout_points(layout: str, size: int, random: Random) -> Points:
    """A layout's points, shuffled, perhaps stretched along x, and scaled to `_SPACING`."""
    points = random.permutation(_LAYOUTS[layout](size, random))
    stretch = random.choice([1, 1, 1.5, 2.5])
    return points * [stretch, 1] * _SPACING * np.sqrt(size)


def _straight_lines(size: int, random: Random) -> Points:
    """The Euclidean distances between the points of a random layout."""
    points = layout_points(random.choice(list(_LAYOUTS)), size, random)
    return np.linalg.norm(points[:, None] - points, axis=2)


def _detours(size: int, random: Random) -> Points:
    """Road distances: each a little longer than the straight line, the same both ways."""
    factors = 1 + random.uniform(0.05, 0.5) * random.random((size, size))
    return _straight_lines(size, random) * (factors + factors.T) / 2


def _one_way(size: int, random: Random) -> Points:
    """Shortest paths through streets, some of which are slow in one direction."""
    from scipy.sparse.csgraph import floyd_warshall

    slow = random.random((size, size)) < random.uniform(0.2, 0.7)
    lengths = (1 + _straight_lines(size, random)) * (1 + slow * random.uniform(0.5, 5))
    return floyd_warshall(lengths)


def _changeovers(size: int, random: Random) -> Points:
    """Jobs that start in one place and end in another, as for a crane."""
    starts = layout_points(random.choice(list(_LAYOUTS)), size, random)
    ends = starts + _SPACING * random.lognormal(0, 0.8) * random.normal(size=(size, 2))
    return np.linalg.norm(ends[:, None] - starts, axis=2)


def _unrelated(size: int, random: Random) -> Points:
    """Independent random distances, symmetric half of the time."""
    lengths = random.uniform(0, 1000, (size, size))
    return lengths if random.random() < 0.5 else np.triu(lengths) + np.triu(lengths, 1).T


_MATRICES = {
    "detours": _detours,
    "one-way": _one_way,
    "changeovers": _changeovers,
    "unrelated": _unrelated,
}
POINT_KINDS, MATRIX_KINDS = tuple(_LAYOUTS), tuple(_MATRICES)


def generate(kind: str, size: int, seed: int | Random = 0) -> TSP:
    """Return a random tour problem with whole distances, its cities in random order.

    Args:
        kind: one of `POINT_KINDS` or `MATRIX_KINDS`.
        size: the number of cities.
        seed: a number or a NumPy generator.

    Raises:
        InputError: if the kind is unknown, or the size is below 1.
    """
    random, size = np.random.default_rng(seed), whole_number("size", size, 1)
    if kind in _LAYOUTS:
        problem = TSP.from_points(layout_points(kind, size, random), "EUC_2D")
    elif kind in _MATRICES:
        problem = TSP.from_matrix(np.rint(_MATRICES[kind](size, random)))
    else:
        kinds = ", ".join(POINT_KINDS + MATRIX_KINDS)
        raise InputError(f"no kind of instance is named {kind!r}; choose from {kinds}")
    problem.name = f"{kind}{size}"
    return problem


def generate_many(
    count: int, sizes: tuple[int, int], seed: int = 0, kinds: Sequence[str] = POINT_KINDS
) -> list[TSP]:
    """Return `count` problems, taking the kinds in turn.

    Their sizes are drawn log-uniformly between the two `sizes`.
    """
    streams = np.random.default_rng(whole_number("seed", seed)).spawn(count)
    return [
        generate(kinds[index % len(kinds)], round(np.exp(random.uniform(*np.log(sizes)))), random)
        for index, random in enumerate(streams)
    ]
