"""The constraint model as a net, with a group for each constraint."""

from dataclasses import replace

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.penalties import flip_penalties, group_strengths
from nnopt.encoders.quadratic import encode_qubo
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import SparseWeights, Weights
from nnopt.problems.model.problem import ConstraintModel
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import Limits


def encode_model(model: ConstraintModel, weights: Weights | None = None) -> HopfieldEncoding:
    """Each constraint becomes a group, so strong that no single flip gains by breaking it.

    The annealed and the continuous dynamics start from weaker penalties and adapt them.

    Args:
        model: the objective and the constraints.
        weights: structured weights for a model whose own objective is at most linear. They add
            -1/2 x'Wx to the cost.

    Returns:
        An encoding whose neurons are the model's variables, in order.
    """
    goal = encode_qubo(model.goal, constrained=True, narrow=weights is None)
    net = goal.network if weights is None else HopfieldNet(weights, goal.network.bias)
    rows, lower, upper, tolerance = limits = model.limits()
    if not rows.nnz:
        return replace(goal, network=net)
    penalties = flip_penalties(net.reach)
    if weights is None and _only_conflicts(limits):
        net = _with_conflicts(net, rows.indices.reshape(-1, 2), penalties)
        # Stable states are feasible, so only a descent that was cut short needs the repair.
        return replace(
            goal, network=net, repair=lambda on: goal.decode(net.settle(on > 0.5, 0).state)
        )
    strength = group_strengths(limits, penalties)
    groups = Groups(rows, lower, upper, strength, tolerance)
    return replace(goal, network=HopfieldNet(net.weights, net.bias, groups))


def _only_conflicts(limits: Limits) -> bool:
    """Whether every constraint says "not both of these two"."""
    rows = limits.rows
    pairs = (np.diff(rows.indptr) == 2).all() and (rows.data == 1).all()
    return bool(pairs and (limits.upper == 1).all() and (limits.lower <= 0).all())


def _with_conflicts(net: HopfieldNet, pairs: np.ndarray, penalties: Floats) -> HopfieldNet:
    """Return the net with plain inhibition, under which one of each pair gains by switching off."""
    one_way = sparse.csr_array((penalties[pairs].min(axis=1), pairs.T), shape=(net.size, net.size))
    return HopfieldNet(SparseWeights(net.weights.sparse() - one_way - one_way.T), net.bias)
