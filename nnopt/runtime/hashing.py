"""A hash table for kernels: an array of keys, with linear probing. The key 0 marks a free place."""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.jit import inline


@inline
def place_of(keys: NDArray[np.uint64], size: int, key: np.uint64) -> np.uint64:
    """Return where `key` is among the first `size` of `keys`, or else the free place for it.

    At least one place must be free.
    """
    mixed = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    place = mixed * np.uint64(size) >> np.uint64(32)
    while keys[place] != 0 and keys[place] != key:
        place = place + np.uint64(1) if place + np.uint64(1) < np.uint64(size) else np.uint64(0)
    return place
