"""Features of each city's edges to its nearest neighbours, for when 1-trees would take too long.

Stored models were trained on exactly these formulas, so their constants must not change.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance, distances
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import kernel
from nnopt.tours.candidates.edge_features import squashed

QUICK_FEATURES = 5
_DETOUR_NEIGHBOURS = 3  # the nearest of a city, through which a detour is tried
_CITIES_AT_ONCE = 4096  # so that a batch stays in the cache on its way through the net


def quick_features(
    metric: Metric, nearest: NDArray[np.uint32]
) -> Iterator[tuple[slice, NDArray[np.float64], NDArray[np.float32]]]:
    """Yield, for each batch of cities: its slice, its edges' lengths, and a row for each edge."""
    cities, count = np.arange(len(nearest)), nearest.shape[1]
    second, last = (distances(metric, cities, nearest[:, slot]) for slot in (min(1, count - 1), -1))
    for first in range(0, len(nearest), _CITIES_AT_ONCE):
        some = slice(first, min(first + _CITIES_AT_ONCE, len(nearest)))
        lengths = np.empty(nearest[some].shape)
        rows = np.empty((*lengths.shape, QUICK_FEATURES), np.float32)
        _describe(metric, nearest, second, last, first, lengths, rows)
        yield some, lengths, rows.reshape(-1, QUICK_FEATURES)


@kernel
def _describe(
    metric: Metric,
    nearest: NDArray[np.uint32],
    second: NDArray[np.float64],
    last: NDArray[np.float64],
    first: int,
    lengths: NDArray[np.float64],
    rows: NDArray[np.float32],
) -> None:
    """Write the lengths and the features of the edges of the cities from `first` on.

    `second` and `last` are each city's distances to its second and its last listed neighbour. The
    features are the edge's rank, the cheapest detour through a nearer neighbour, and its length
    against `second` at both ends and against `last` at the far end.
    """
    for index in range(len(rows)):
        city = first + index
        scale = last[city] / 2 + 1e-300
        for slot in range(nearest.shape[1]):
            other, row = signed(nearest[city, slot]), rows[index, slot]
            length = lengths[index, slot] = distance(metric, city, other)
            detour = scale
            for nearer in range(min(slot, _DETOUR_NEIGHBOURS)):
                onward = distance(metric, signed(nearest[city, nearer]), other)
                detour = min(detour, lengths[index, nearer] + onward - length)
            row[0], row[1] = slot / nearest.shape[1], squashed(detour, scale / 4)
            row[2] = squashed(length - second[city], scale)
            row[3] = squashed(length - second[other], scale)
            row[4] = squashed(length - last[other], scale)
