"""The one place where penalties are chosen.

A penalty must outweigh what breaking its constraint can gain, and should not be much higher: high
walls slow every search, and cost the fields their precision.
"""

import numpy as np

from nnopt.runtime.arrays import Floats
from nnopt.runtime.feasibility import Limits, whole_rows

# Between two vertices that may not share a set. It is just above their bias of 1, so that the
# stable states are the maximal sets.
SET_INHIBITION = 1.125
# It is below the inhibition of 1, so a vertex would rather have no colour than clash.
COLOUR_FLOP_STRENGTH = 0.75

_MARGIN = 1.125  # A penalty over the gain that it must outweigh.
_SMALLEST_FLOAT_MISS = 1e-4  # The least violation to be felt, over a constraint's smallest weight.


def flip_penalties(reach: Floats) -> Floats:
    """Return a penalty for each neuron that outweighs its flip, given the bounds on the fields."""
    if not reach.any():
        return np.ones(len(reach))
    return _MARGIN * np.where(reach > 0, reach, reach[reach > 0].min())


def group_strengths(limits: Limits, flips: Floats) -> Floats:
    """Return each constraint's strength, at which its least violation costs the largest of its
    members' `flip_penalties`."""
    sizes = abs(limits.rows)
    sizes.eliminate_zeros()
    filled = np.diff(sizes.indptr) > 0
    starts = sizes.indptr[:-1][filled]
    whole = (whole_rows(*limits[:3]) & (limits.tolerance == 0))[filled]
    miss = np.where(whole, 1, _SMALLEST_FLOAT_MISS * np.minimum.reduceat(sizes.data, starts))
    strength = np.ones(len(filled))
    strength[filled] = np.maximum.reduceat(flips[sizes.indices], starts) / miss**2
    return strength


def permutation_strength(items: Floats, places: Floats, linear: Floats) -> float:
    """Return the least strength of the 1-flops at which the stable states are the permutations.

    An item without a place pays the strength twice, for its row and for an empty column. That must
    outweigh its cost at any place, which the rearrangement inequality bounds.
    """
    sides = (items, places), (items.T, places.T)
    costliest = sum(np.sort(a).max(axis=0) @ np.sort(b).max(axis=0) for a, b in sides)
    return 0.501 * float(costliest + linear.max()) or 1.0


def edge_penalty(lengths: Floats) -> float:
    """Return what a position net adds to a forbidden edge, and takes off a fixed one."""
    return 2 * float(np.ptp(lengths)) or 2.0


def degree_strength(lengths: Floats) -> float:
    """Return the strength of the edge net's 2-flops, at which no single edge is worth dropping."""
    return float(np.abs(lengths).max(initial=0)) or 1.0


def barrier_of(matrix: Floats) -> float:
    """Return the length that stands for a forbidden edge in the polish.

    A tour that holds one is longer than half of it, and any other tour is shorter.
    """
    highest = matrix.max()
    if highest == np.inf:
        highest = matrix.max(where=matrix < np.inf, initial=0.0)
    return float(2 * (len(matrix) + 1) * max(highest, -matrix.min())) or 1.0
