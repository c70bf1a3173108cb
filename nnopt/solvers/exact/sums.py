"""Sums of many terms in float64 that are exact for whole numbers, however large.

Each term is split into a coarse part, a multiple of one power of two, and the fine rest. Coarse
parts add up without rounding, and so do the fine parts of whole numbers.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats

_COARSE_BITS = 50  # Of the sum of the terms' sizes. That leaves a float64 room for differences.
_LOWEST_EXPONENT = -1000  # A much smaller power of two would underflow.


def in_two_parts(terms: NDArray[Any]) -> Floats:
    """Return the coarse and the fine parts of int64 or float64 terms, along a new first axis."""
    exponent = math.frexp(np.abs(terms).sum(dtype=float))[1] - _COARSE_BITS
    unit = 2.0 ** max(exponent, _LOWEST_EXPONENT)
    coarse = np.rint(terms / unit) * unit
    return np.array([coarse, terms - coarse.astype(terms.dtype)], dtype=float)


def total_of_each(choices: Floats, pairs: Floats) -> Floats:
    """Return z'Mz for each row z of `choices`, and each matrix M in the last axes of `pairs`."""
    return np.einsum("...ij,ij->...i", choices @ pairs, choices)
