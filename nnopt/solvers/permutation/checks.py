"""What the position dynamics take for granted about a net."""

import numpy as np

from nnopt.errors import InputError
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.position import PositionWeights, permutation_members


def position_weights(net: HopfieldNet) -> PositionWeights:
    """Return the weights of a net whose only groups make its states permutations.

    The dynamics keep rows and columns at a sum of 1 by their moves, without looking at the groups.

    Raises:
        InputError: the net has other weights or groups, or clamped neurons.
    """
    weights, groups = net.weights, net.groups
    if not isinstance(weights, PositionWeights) or net.clamped:
        raise InputError("the position dynamics need `PositionWeights`, and no clamped neurons")
    wanted = permutation_members(weights.side)
    same_members = all(
        np.array_equal(getattr(groups.members, part), getattr(wanted, part))
        for part in ("indptr", "indices", "data")
    )
    if not (same_members and (groups.lower == 1).all() and (groups.upper == 1).all()):
        raise InputError("the position dynamics honour only a 1-flop for each item and each place")
    return weights
