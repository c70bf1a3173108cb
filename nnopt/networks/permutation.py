"""The groups that make the states of a position net permutations."""

from __future__ import annotations

import numpy as np

from nnopt.runtime.deferred import sparse


def permutation_members(side: int) -> sparse.csr_array:
    """Return a group's members for each row, and then each column, of side x side neurons."""
    neurons = np.arange(side * side, dtype=np.int32).reshape(side, side)
    starts = side * np.arange(2 * side + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(2 * side * side), np.append(neurons, neurons.T), starts))
