"""Products of variables, which both a constraint model and its net have among their terms."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.deferred import sparse


def term_values(factors: sparse.csr_array, solution: NDArray[Any]) -> NDArray[Any]:
    """Return the variables' values, and then each product's.

    `factors` has a row of powers for each product. The last axis of `solution` runs over the
    variables.
    """
    if not factors.shape[0]:
        return solution
    powers = solution[..., factors.indices] ** factors.data
    products = np.multiply.reduceat(powers, factors.indptr[:-1], axis=-1)
    return np.concatenate([solution, products], axis=-1)
