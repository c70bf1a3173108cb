"""The weights and groups of a position net, with a neuron for each item i at each place p.

That neuron has the number `i * n + p`, so a state reshapes to (item, place).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from nnopt.networks.weights import Weights
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse


def permutation_members(side: int) -> sparse.csr_array:
    """Return a group's members for each row, and then each column, of side x side neurons."""
    neurons = np.arange(side * side, dtype=np.int32).reshape(side, side)
    starts = side * np.arange(2 * side + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(2 * side * side), np.append(neurons, neurons.T), starts))


class PositionWeights(Weights):
    """Item i at place p and item j at place q cost `items[i, j] * places[p, q]` together.

    Both matrices have a zero diagonal. The n^4 weights are never stored.
    """

    def __init__(self, items: Floats, places: Floats) -> None:
        self.items, self.places = items, places
        self.side = len(items)
        self.size = self.side**2

    def terms(self) -> list[tuple[Floats, Floats]]:
        """Return pairs (A, B) such that the field of a state X is minus the sum of A' X B.

        If either matrix is symmetric, one pair is enough.
        """
        items, places = self.items, self.places
        if np.array_equal(items, items.T):
            return [(items, places + places.T)]
        if np.array_equal(places, places.T):
            return [(items + items.T, places)]
        return [(items, places), (items.T, places.T)]

    def product(self, states: Any) -> Any:
        grids = states.T.reshape(-1, self.side, self.side)
        costs = self.items @ grids @ self.places.T + self.items.T @ grids @ self.places
        return -costs.reshape(states.T.shape).T

    def column(self, neuron: int) -> Floats:
        item, place = divmod(neuron, self.side)
        by_item = np.column_stack([self.items[item], self.items[:, item]])
        return (by_item @ -np.vstack([self.places[place], self.places[:, place]])).ravel()

    def magnitudes(self) -> Floats:
        items, places = abs(self.items), abs(self.places)
        incoming = np.outer(items.sum(axis=0), places.sum(axis=0))
        outgoing = np.outer(items.sum(axis=1), places.sum(axis=1))
        return (incoming + outgoing).ravel()


class TourWeights(PositionWeights):
    """The weights for a tour (Hopfield and Tank, 1985), whose places are the steps of a cycle.

    Cities at neighbouring steps inhibit each other by their distance.
    """

    def __init__(self, distances: Floats) -> None:
        next_step = np.roll(np.eye(len(distances)), 1, axis=1)
        np.fill_diagonal(next_step, 0)
        super().__init__(distances, next_step)
