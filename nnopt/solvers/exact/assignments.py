"""The best of all assignments of a few facilities.

The facilities are cut into two halves. For each way to share the locations between them, the costs
of all orders of both halves are products of small matrices.
"""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.solvers.exact.sums import in_two_parts, total_of_each

Places = NDArray[np.int64]


def best_assignment(flow: NDArray[Any], distance: NDArray[Any]) -> Places:
    """Return each facility's location, for the least sum of flow times distance."""
    size = len(flow)
    half = size // 2
    coarse, fine = in_two_parts(np.kron(flow, distance))
    costs = _all_costs(coarse, size)
    if fine.any():
        rest = _all_costs(fine, size)
        near = (costs + rest).argmin()
        # Differences from a nearly best cost are small enough to be exact.
        costs = (costs - costs.flat[near]) + (rest - rest.flat[near])
    share, first, second = np.unravel_index(costs.argmin(), costs.shape)
    order = np.append(_orders(half)[0][first], half + _orders(size - half)[0][second])
    return _shares(size)[share, order]


def _all_costs(pairs: Floats, size: int) -> Floats:
    """Return the costs by share of the locations, order of the first half and order of the second.

    `pairs` has a row and a column for each facility at each location.
    """
    half, shares = size // 2, _shares(size)
    rows = size * np.arange(size)[:, None] + shares[:, None, :]
    first = rows[:, :half, :half].reshape(len(shares), half**2)
    second = rows[:, half:, half:].reshape(len(shares), -1)
    left, right = _orders(half)[1], _orders(size - half)[1]
    costs = left @ (pairs + pairs.T)[first[:, :, None], second[:, None, :]] @ right.T
    costs += total_of_each(left, pairs[first[:, :, None], first[:, None, :]])[:, :, None]
    costs += total_of_each(right, pairs[second[:, :, None], second[:, None, :]])[:, None, :]
    return costs


@functools.cache
def _shares(size: int) -> Places:
    """Return a row for each choice of the first half's locations: those, and then the others."""
    choices = itertools.combinations(range(size), size // 2)
    return np.array([[*some, *sorted(set(range(size)) - set(some))] for some in choices])


@functools.cache
def _orders(size: int) -> tuple[Places, Floats]:
    """Return a row for each permutation: as places, and as its flattened matrix."""
    orders = np.array(list(itertools.permutations(range(size))), dtype=np.int64)
    return orders, np.eye(size)[orders].reshape(len(orders), size**2)
