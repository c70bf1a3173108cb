"""How long a forbidden leg would be if it were allowed."""

import math

import numpy as np

from nnopt.geometry.distance import Metric
from nnopt.problems.routing.amounts import Floats, Integers
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import kernel

_STAND_INS = 32  # Near places. Even with nine legs in ten forbidden, one will nearly always do.


def with_guessed_legs(metric: Metric) -> Metric:
    """Return a matrix in which each forbidden leg has a length that fits the others.

    That is the length of the way back, or else of the leg from the nearest place that has one, or
    else the mean of the legs from its origin.
    """
    guessed = metric.data.copy()
    _guess(metric.data, guessed, np.zeros(_STAND_INS + 1), np.zeros(_STAND_INS + 1, np.int64))
    return metric._replace(data=guessed)


@kernel
def _guess(lengths: Floats, guessed: Floats, ways: Floats, near: Integers) -> None:
    """Fill in `guessed`. `near` and `ways` are scratch, for the places nearest to one origin."""
    for origin in range(len(lengths)):
        allowed, total = 0, 0.0
        for place, way in enumerate(lengths[origin]):
            if way < math.inf:
                if allowed < _STAND_INS or way < ways[_STAND_INS - 1]:
                    insert_sorted(ways, near, min(allowed, _STAND_INS), way, place)
                allowed, total = allowed + 1, total + way
        for destination in range(len(lengths)):
            if lengths[origin, destination] < math.inf:
                continue
            length = lengths[destination, origin]
            for stand_in in near[: min(allowed, _STAND_INS)]:
                if length < math.inf:
                    break
                length = lengths[stand_in, destination]
            guessed[origin, destination] = length if length < math.inf else total / allowed
