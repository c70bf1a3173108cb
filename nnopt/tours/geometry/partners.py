"""Edges that form paths, as each node's two neighbours."""

import numpy as np
from numpy.typing import NDArray


def partners_of(edges: NDArray[np.int64], nodes: int, missing: int) -> NDArray[np.int64]:
    """Return each node's first and second partner in these (k, 2) edges, or else `missing`."""
    partners = np.full((nodes, 2), missing, np.int64)
    ends, others = edges.ravel(), edges[:, ::-1].ravel()
    partners[ends, 0] = others
    second = partners[ends, 0] != others
    partners[ends[second], 1] = others[second]
    return partners
