"""Recovering constraints from the weights into which their penalties were folded.

A knapsack or an assignment often arrives as a plain QUBO, with the penalty P |Ax - t|^2 multiplied
out. The penalty then dwarfs the objective, so at any temperature at which the state still moves,
the objective hardly matters. Once a constraint is a group, its penalty can be adapted instead.
"""

from typing import Any

import numpy as np

from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import stored_weights
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse

_MAX_WEIGHTS = 4_000_000  # in a larger net, the search would take too long
_MAX_REST = 0.8  # the weights without the penalties must have less than this share of the norm
_MAX_SMALLEST_COEFFICIENT = 20  # of a weighted sum in whole numbers; each up to this is tried


def unfold_penalties(net: HopfieldNet, norms: Floats) -> HopfieldNet | None:
    """Return a net with groups Ax = t, or None if no such constraints are found.

    Wherever the groups hold, the two nets' costs differ by a constant. The search finds one
    weighted sum over most neurons, or any number of one-hot sets. This is only a guess, since the
    given net's best state may violate them. `norms` are those of the rows of the weights.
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
    """Return the group a.x = t if the weights are mostly -2P aa', else None.

    Each row is then nearly a multiple of the one with the largest norm, and the ratios give a. That
    row also gives P, and t follows from the biases.
    """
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
    used = members != 0
    partners = used & (np.arange(net.size) != pivot)
    # The median is exact where the objective couples few pairs, which leaves the rest sparse.
    strength = -np.median(column[partners] / members[partners]) / (2 * members[pivot])
    if not strength > 0:
        return None
    # The bias holds the objective's linear terms too. They are small beside the penalty's, or
    # cancel against its pairs when half of the neurons are on, as those of a cut do.
    half_on = np.full(net.size, 0.5)
    pull = (net.weights.product(half_on) + net.bias)[used] / (2 * strength * members[used])
    total = np.rint(np.median(pull) + members @ half_on)
    return Groups(members[None], total, total, strength)


def _whole_multiples(ratios: Floats) -> Any:
    """Return the least whole numbers that are nearly in these ratios, or None."""
    sizes = np.abs(ratios)
    smallest = sizes[sizes > 1e-7].min()
    for units in range(1, _MAX_SMALLEST_COEFFICIENT + 1):
        scaled = ratios * (units / smallest)
        if np.abs(scaled - np.rint(scaled)).max() < 0.25 / units**2:
            return np.rint(scaled)
    return None


def _one_hot_sets(net: HopfieldNet, norms: Floats) -> Groups | None:
    """Return a group "exactly one" for each clique of the dominant negative weight, or None.

    The dominant weight is the value with the largest sum of squares. Its links must split into
    cliques of three or more neurons, no two of which share a link.
    """
    weights = net.weights.sparse()
    values, counts = np.unique(weights.data[weights.data < 0], return_counts=True)
    if not len(values):
        return None
    penalty_weight = values[(counts * (values / values[0]) ** 2).argmax()]
    links = weights == penalty_weight
    uncovered = [set(row.tolist()) for row in np.split(links.indices, links.indptr[1:-1])]
    sets = []
    for neuron, neighbours in enumerate(uncovered):
        while neighbours:
            neighbour = min(neighbours)
            clique = {neuron, neighbour} | (neighbours & uncovered[neighbour])
            if len(clique) < 3 or any(len(clique - uncovered[one]) > 1 for one in clique):
                return None
            for one in clique:
                uncovered[one] -= clique
            sets.append(sorted(clique))
    columns, starts = np.concatenate(sets), np.cumsum([0, *map(len, sets)])
    members = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(sets), net.size))
    return Groups(members, 1, 1, -penalty_weight / 2)
