"""A ball tree, which tells by the triangle inequality alone that many cities are far away."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.space import space_of
from nnopt.runtime.run import Run

_MOST_IN_A_LEAF = 12
_MOST_AXES = 8  # beyond this, balls overlap too much to rule anything out


class Balls(NamedTuple):
    """Ball 1 holds every city, and ball b is split into balls 2b and 2b + 1. The later half of
    the balls are the leaves."""

    centres: NDArray[np.uint32]
    radii: NDArray[np.float64]
    members: NDArray[np.uint32]  # a row for each leaf; to fill the rows, some cities come twice


def balls_of(metric: Metric, count: int, run: Run) -> Balls | None:
    """Halve the first `count` cities along their widest axis, again and again. None if the run
    stops first.

    A matrix need not be metric, so it gets one leaf of endless radius.
    """
    if not metric.has_points or metric.data.shape[1] > _MOST_AXES:
        everyone = np.arange(count, dtype=np.uint32)[None]
        return Balls(np.zeros(2, np.uint32), np.full(2, np.inf), everyone)
    axes = np.ascontiguousarray(space_of(metric).points.T)
    leaves = 1 << ((count - 1) // _MOST_IN_A_LEAF).bit_length()
    slots = leaves * -(-count // leaves)
    members = (np.arange(slots) * count // slots)[None]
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
