"""How long a forbidden leg would be if it were allowed."""

import numpy as np

from nnopt.geometry.distance import Metric
from nnopt.problems.routing.amounts import Floats, Integers
from nnopt.runtime.jit import kernel

_STAND_INS = 32  # Near places. Even with nine legs in ten forbidden, one will nearly always do.
_ROWS_AT_ONCE = 256  # So that no second matrix is held.


def with_guessed_legs(metric: Metric) -> Metric:
    """Return a matrix in which each forbidden leg has a length that fits the others.

    That is the length of the way back, or else of the leg from the nearest place that has one.
    """
    lengths, guessed = metric.data, metric.data.copy()
    count = min(_STAND_INS, len(lengths))
    mean = float(lengths.mean(where=lengths < np.inf))
    origins = np.flatnonzero(lengths.max(axis=1) == np.inf)
    for first in range(0, len(origins), _ROWS_AT_ONCE):
        own = origins[first : first + _ROWS_AT_ONCE]
        apart = np.minimum(lengths[own], lengths[:, own].T)
        near = np.argpartition(apart, count - 1, axis=1)[:, :count]
        near = np.take_along_axis(near, np.take_along_axis(apart, near, 1).argsort(), 1)
        _guess(lengths, own, near, mean, guessed)
    return metric._replace(data=guessed)


@kernel
def _guess(
    lengths: Floats, origins: Integers, near: Integers, fallback: float, guessed: Floats
) -> None:
    for row, origin in enumerate(origins):
        for destination in range(len(lengths)):
            if lengths[origin, destination] < np.inf:
                continue
            length = lengths[destination, origin]
            for stand_in in near[row]:
                if length < np.inf:
                    break
                length = lengths[stand_in, destination]
            guessed[origin, destination] = length if length < np.inf else fallback
