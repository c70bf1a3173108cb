"""How long a forbidden leg would be if it were allowed."""

import math

import numpy as np

from nnopt.geometry.distance import Metric
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import kernel

_STAND_INS = 32  # Near places. Even with nine legs in ten forbidden, one will nearly always do.


def with_guessed_legs(metric: Metric) -> Metric:
    """Return a matrix in which each forbidden leg has a length that fits the others.

    That is the length of the way back, or else of the leg from the nearest place that has one, or
    else the mean of the legs from its origin.
    """
    guessed, gaps = metric.data.copy(), np.zeros(metric.size, np.int64)
    ways, near = np.zeros(_STAND_INS + 1), np.zeros(_STAND_INS + 1, np.int64)
    _guess(metric.data, guessed, gaps, ways, near)
    return metric._replace(data=guessed)


@kernel
def _guess(lengths: Floats, guessed: Floats, gaps: Integers, ways: Floats, near: Integers) -> None:
    """Fill in `guessed`. The rest is scratch for one origin: the destinations that have no length
    yet, and the nearest places with the ways to them.

    The loops count instead of branching, since nothing predicts which legs are forbidden.
    """
    for origin in range(len(lengths)):
        count, stand_ins, total, reach = 0, 0, 0.0, math.inf
        for place, way in enumerate(lengths[origin]):
            gaps[count] = place
            count, total = count + (way == math.inf), total + (way if way < math.inf else 0.0)
            if way < reach:
                insert_sorted(ways, near, stand_ins, way, place)
                stand_ins = min(stand_ins + 1, _STAND_INS)
                reach = ways[_STAND_INS - 1] if stand_ins == _STAND_INS else math.inf
        mean = total / (len(lengths) - count)
        for turn in range(-1, stand_ins):
            source, left = lengths[:, origin] if turn < 0 else lengths[near[turn]], 0
            for destination in gaps[:count]:
                guessed[origin, destination] = length = source[destination]
                gaps[left] = destination
                left += length == math.inf
            count = left
        for destination in gaps[:count]:
            guessed[origin, destination] = mean
