"""A ball tree, which rules out far cities in groups, by the triangle inequality alone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.space import space_of
from nnopt.runtime.run import Run

_LEAF_SIZE = 12  # cities, at most; scanning so few costs about as much as descending further
_MAX_AXES = 8  # with more, balls overlap too much to rule anything out


class Balls(NamedTuple):
    """A complete binary tree. Ball 1 holds every city, and ball b splits into 2b and 2b + 1.

    The second half of the balls are the leaves.
    """

    centres: NDArray[np.uint32]  # each is a city
    radii: NDArray[np.float64]
    members: NDArray[np.uint32]  # a row for each leaf; to fill the rows, some cities come twice


def balls_of(metric: Metric, count: int, run: Run) -> Balls | None:
    """Return the tree of the first `count` cities, or None if the run stops first.

    Each ball is halved along its widest axis. A matrix need not obey the triangle inequality, so it
    gets a single leaf of infinite radius.
    """
    if not metric.has_points or metric.data.shape[1] > _MAX_AXES:
        everyone = np.arange(count, dtype=np.uint32)[None]
        return Balls(np.zeros(2, np.uint32), np.full(2, np.inf), everyone)
    axes = np.ascontiguousarray(space_of(metric).points.T)
    leaves = 1 << ((count - 1) // _LEAF_SIZE).bit_length()
    slots = leaves * math.ceil(count / leaves)
    members = (np.arange(slots) * count // slots)[None]  # a row for each ball of this level
    centres, radii = np.zeros(2 * leaves, np.uint32), np.zeros(2 * leaves)
    while not run.should_stop():
        level = np.arange(len(members))
        points = np.take(axes, members, axis=1)
        lows, highs = points.min(axis=2), points.max(axis=2)
        off_middle = ((points - (lows + highs)[..., None] / 2) ** 2).sum(axis=0)
        middles = members[level, off_middle.argmin(axis=1)]
        centres[len(level) + level] = middles
        radii[len(level) + level] = distances(metric, middles[:, None], members).max(axis=1)
        if len(level) == leaves:
            return Balls(centres, radii, members.astype(np.uint32))
        along, half = points[(highs - lows).argmax(axis=0), level], members.shape[1] // 2
        members = np.take_along_axis(members, along.argpartition(half), 1).reshape(-1, half)
    return None
