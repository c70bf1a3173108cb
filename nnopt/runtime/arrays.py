"""Names for the types of array that every part uses, and two small operations."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Kernels store cities as small unsigned numbers, and compute with signed ones: Numba makes unsigned
# differences wrap, and compiles a helper anew for each type of argument.
signed = cast(Callable[[Any], int], np.int64)


def rotated(order: NDArray[Any], first: Any = 1) -> NDArray[Any]:
    """Return the same cycle, beginning at the index `first`. By default, each city's successor.

    On a small tour this takes a tenth of the time of `np.roll`.
    """
    return np.concatenate((order[first:], order[:first]))
