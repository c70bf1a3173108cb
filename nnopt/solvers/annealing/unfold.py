"""Recovering constraints from the weights into which their penalties were folded.

A knapsack or an assignment often arrives as a plain QUBO, with P |Ax - t|^2 multiplied out. Its
walls are so high that no flip feels the objective, whereas a group's penalty can be adapted.
"""

from typing import Any

import numpy as np
from scipy import sparse

from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats, stored_weights

_MAX_WEIGHTS = 4_000_000
_MAX_REST = 0.8  # of the weights' norm
_LIGHTEST = 20  # the smallest coefficient of a weighted sum may be up to this many units


def unfold_penalties(net: HopfieldNet, norms: Floats) -> HopfieldNet | None:
    """A net with the groups Ax = t, whose cost differs by a constant wherever they hold.

    It finds one weighted sum over most neurons, or any number of one-hot sets. This is a guess,
    since the best state of the net itself may break them.
    """
    if net.size < 4 or net.weights.stored > _MAX_WEIGHTS:
        return None
    for find in _weighted_sum, _one_hot_sets:
        if (groups := find(net, norms)) is None:
            continue
        members, strength = groups.members, groups.strength[0]
        folded = 2 * strength * (members.T @ members)
        squares = folded.diagonal()
        rest = net.weights.sparse() + folded - sparse.diags_array(squares)
        rest = rest * (abs(rest) > 1e-12 * squares.max())
        if np.linalg.norm(rest.data) < _MAX_REST * np.linalg.norm(norms):
            bias = net.bias - 2 * strength * groups.lower @ members + squares / 2
            return HopfieldNet(stored_weights(rest), bias, groups)
    return None


def _weighted_sum(net: HopfieldNet, norms: Floats) -> Groups | None:
    """If W is mostly -2P aa', each row is a multiple of the strongest one."""
    pivot = int(norms.argmax())
    column = net.weights.column(pivot)
    others = column @ column - column**2
    if np.count_nonzero(column) < max(net.size / 2, 3) or not others.all():
        return None
    ratios = net.weights.product(column) / others
    ratios[pivot] = 1
    members = _whole_multiples(ratios)
    if members is None or np.count_nonzero(members) < 2:
        return None
    strength = -(column @ members) / (
        2 * members[pivot] * (members @ members - members[pivot] ** 2)
    )
    if not strength > 0:
        return None
    used = members != 0
    total = np.rint(np.median(net.bias[used] / (2 * strength * members[used]) + members[used] / 2))
    return Groups(members[None], total, total, strength)


def _whole_multiples(ratios: Floats) -> Any:
    sizes = np.abs(ratios)
    lightest = sizes[sizes > 1e-7].min()
    for units in range(1, _LIGHTEST + 1):
        scaled = ratios * (units / lightest)
        if np.abs(scaled - np.rint(scaled)).max() < 0.25 / units**2:
            return np.rint(scaled)
    return None


def _one_hot_sets(net: HopfieldNet, norms: Floats) -> Groups | None:
    """The cliques of the dominant inhibitory weight, provided that no two share a link."""
    weights = net.weights.sparse()
    values, counts = np.unique(weights.data[weights.data < 0], return_counts=True)
    if not len(values):
        return None
    wall = values[(counts * (values / values[0]) ** 2).argmax()]
    links = weights == wall
    open_links = [set(row.tolist()) for row in np.split(links.indices, links.indptr[1:-1])]
    sets = []
    for neuron, rivals in enumerate(open_links):
        while rivals:
            rival = min(rivals)
            clique = {neuron, rival} | (rivals & open_links[rival])
            if len(clique) < 3 or any(len(clique - open_links[one]) > 1 for one in clique):
                return None
            for one in clique:
                open_links[one] -= clique
            sets.append(sorted(clique))
    columns, starts = np.concatenate(sets), np.cumsum([0, *map(len, sets)])
    members = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(sets), net.size))
    return Groups(members, 1, 1, -wall / 2)
