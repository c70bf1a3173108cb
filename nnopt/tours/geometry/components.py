"""The connected components of those edges of a graph whose values lie in a band."""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import root_of
from nnopt.runtime.jit import kernel


@kernel
def connect(
    ends: NDArray[np.uint32],
    values: NDArray[np.float64],
    low: float,
    high: float,
    root: NDArray[np.uint32],
) -> int:
    """Join the (m, 2) `ends` of each edge with `low < value < high`, and return how many
    components there are. `root` gets the least node of each node's component."""
    for node in range(len(root)):
        root[node] = node
    for edge in range(len(ends)):
        if low < values[edge] < high:
            one, other = root_of(root, ends[edge, 0]), root_of(root, ends[edge, 1])
            root[max(one, other)] = min(one, other)
    pieces = 0
    for node in range(len(root)):
        root[node] = root[root[node]]  # A parent comes before its children, so one step is enough.
        pieces += root[node] == node
    return pieces
