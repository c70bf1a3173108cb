"""Insertion into a short sorted list, such as the best k neighbours that a kernel has seen."""

from typing import Any

from numpy.typing import NDArray

from nnopt.runtime.jit import inline


@inline
def insert_sorted(
    keys: NDArray[Any], values: NDArray[Any], count: int, key: Any, value: Any
) -> None:
    """Insert `key` among the first `count` of the ascending `keys`, after any equal ones, and
    `value` at the same place in `values`.

    Entry `count` is overwritten. So to keep only the least keys in a full list, pass its last
    index.
    """
    slot = count
    while slot > 0 and keys[slot - 1] > key:
        keys[slot], values[slot] = keys[slot - 1], values[slot - 1]
        slot -= 1
    keys[slot], values[slot] = key, value
