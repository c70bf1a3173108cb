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
    """Return a cycle from the index `first` on, in a tenth of `np.roll`'s time if it is short."""
    return np.concatenate((order[first:], order[:first]))
