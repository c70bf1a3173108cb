"""Permutations by position: a neuron for each item at each place."""

import functools
from typing import Any

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.penalties import permutation_strength
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.position import PositionWeights, TourWeights, permutation_members
from nnopt.problems.base import Solution
from nnopt.runtime.arrays import Floats

_TIE_BREAK = 1e-6  # A small negative bias, over the strength, so that no neuron is indifferent.


def encode_permutation(
    items: Floats, places: Floats | None = None, penalty: float = 1.0
) -> HopfieldEncoding:
    """Return the net for the least sum of `items[i, j] * places[p[i], p[j]]` over permutations p.

    Without `places`, they are the steps of a cycle. Each item and each place is a 1-flop. With a
    `penalty` of 1 or more the stable states are exactly the permutations.
    """
    side = len(items)
    weights: PositionWeights
    if places is None:
        weights = TourWeights(_lifted(items))
        places = weights.places
    else:
        weights = PositionWeights(_lifted(items), _lifted(places))
    linear = np.outer(items.diagonal(), places.diagonal())
    # Lifting adds the same to every permutation, so the identity tells how much.
    offset = (items * places).sum() - linear.trace() - (weights.items * weights.places).sum()
    offset += side * linear.min()
    linear -= linear.min()

    strength = penalty * permutation_strength(weights.items, weights.places, linear)
    members = permutation_members(side)
    tie_break = _TIE_BREAK * strength
    return HopfieldEncoding(
        HopfieldNet(weights, -linear.ravel() - tie_break, Groups(members, 1, 1, strength)),
        offset=offset - side * tie_break,
        read_out=functools.partial(_places_on, side),
        write_in=lambda places_of: np.eye(side)[places_of].ravel(),
        repair=functools.partial(nearest_places, side),
    )


def _lifted(matrix: Any) -> Floats:
    """Return the matrix with a zero diagonal, and a constant added so that no entry is negative.

    The constant changes every permutation's cost alike.
    """
    lifted = matrix.astype(float)
    np.fill_diagonal(lifted, 0)
    lifted -= lifted.min()
    np.fill_diagonal(lifted, 0)
    return lifted


def _places_on(side: int, state: State) -> Solution | None:
    grid = state.reshape(side, side)
    one_each = (grid.sum(axis=0) == 1).all() and (grid.sum(axis=1) == 1).all()
    return grid.argmax(axis=1) if one_each else None


def nearest_places(side: int, activations: Any) -> Solution:
    """Round activations greedily: the most decided item takes its most active free place."""
    grid = np.asarray(activations, float).reshape(side, side)
    taken, places = np.zeros(side), np.empty(side, np.int64)
    for item in np.argsort(-grid.max(axis=1), kind="stable"):
        places[item] = (grid[item] + taken).argmax()
        taken[places[item]] = -np.inf
    return places
