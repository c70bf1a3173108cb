"""The constraint model as a net: the one place where penalties are chosen."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.quadratic import encode_qubo
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats, SparseWeights, Weights
from nnopt.problems.constrained import ConstraintModel, Limits

_MARGIN = 1.125  # of a penalty over the gain that it must outweigh: higher walls slow the search
_SMALLEST_FLOAT_MISS = 1e-4  # of a constraint's smallest weight


def encode_model(model: ConstraintModel, weights: Weights | None = None) -> HopfieldEncoding:
    """Each constraint becomes a group, so strong that no single flip gains by breaking it.

    The annealed and the continuous dynamics start from weaker penalties and adapt them.

    Args:
        weights: structured weights for a model whose own objective is at most linear. They add
            -1/2 x'Wx to the cost.
    """
    goal = encode_qubo(model.goal)
    net = goal.network if weights is None else HopfieldNet(weights, goal.network.bias)
    rows, lower, upper, tolerance = limits = model.limits()
    if not rows.nnz:
        return replace(goal, network=net)
    gains = _MARGIN * np.where(net.reach > 0, net.reach, _smallest(net.reach))
    if weights is None and _only_conflicts(limits):
        net = _with_conflicts(net, rows.indices.reshape(-1, 2), gains)
        # Stable states are feasible, so only a descent that was cut short needs the repair.
        return replace(
            goal, network=net, repair=lambda on: goal.decode(net.settle(on > 0.5, 0).state)
        )
    strength = _strengths(limits, gains if net.reach.any() else np.ones(net.size))
    groups = Groups(rows, lower, upper, strength, tolerance)
    return replace(goal, network=HopfieldNet(net.weights, net.bias, groups))


def _smallest(values: Floats) -> float:
    return values[values > 0].min() if values.any() else 1.0


def _strengths(limits: Limits, gains: Floats) -> Floats:
    """The largest gain of any member, over the square of the smallest miss that is to be felt."""
    sizes = abs(limits.rows)
    sizes.eliminate_zeros()
    filled = np.diff(sizes.indptr) > 0
    starts = sizes.indptr[:-1][filled]
    whole = limits.tolerance == 0
    miss = np.where(
        whole[filled], 1, _SMALLEST_FLOAT_MISS * np.minimum.reduceat(sizes.data, starts)
    )
    strength = np.ones(len(filled))
    strength[filled] = np.maximum.reduceat(gains[sizes.indices], starts) / miss**2
    return strength


def _only_conflicts(limits: Limits) -> bool:
    """Whether every constraint says "not both of these two"."""
    rows = limits.rows
    pairs = (np.diff(rows.indptr) == 2).all() and (rows.data == 1).all()
    return bool(pairs and (limits.upper == 1).all() and (limits.lower <= 0).all())


def _with_conflicts(net: HopfieldNet, pairs: np.ndarray, gains: Floats) -> HopfieldNet:
    """Plain inhibition, under which the weaker of a pair always gains by switching off."""
    one_way = sparse.csr_array((gains[pairs].min(axis=1), pairs.T), shape=(net.size, net.size))
    return HopfieldNet(SparseWeights(net.weights.sparse() - one_way - one_way.T), net.bias)
