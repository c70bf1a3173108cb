"""Permutations by position: a neuron for each item at each place, and tours in that form."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.penalties import edge_penalty, permutation_strength
from nnopt.encoders.repair import canonical, closed_fixed_edges
from nnopt.geometry.distance import distances
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.permutation import permutation_members
from nnopt.networks.position import PositionWeights, TourWeights
from nnopt.networks.weights import Floats
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP

_TIE_BREAK = 1e-6  # A small negative bias, over the strength, so that no neuron is indifferent.


def encode_permutation(
    items: Floats, places: Floats | None = None, penalty: float = 1.0
) -> HopfieldEncoding:
    """The net for the least sum of `items[i, j] * places[p[i], p[j]]` over permutations p.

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
    # The identity tells what lifting has added to every permutation.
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
        repair=functools.partial(_nearest_places, side),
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


def _nearest_places(side: int, activations: Any) -> Solution:
    """The most decided items choose first, each its most active place that is still free."""
    grid = np.asarray(activations, float).reshape(side, side)
    taken, places = np.zeros(side), np.empty(side, np.int64)
    for item in np.argsort(-grid.max(axis=1), kind="stable"):
        places[item] = (grid[item] + taken).argmax()
        taken[places[item]] = -np.inf
    return places


def encode_tour(problem: TSP, penalty: float = 1.0) -> HopfieldEncoding:
    """A neuron for each city at each step. An open path has one more city, which closes it."""
    matrix, bonus = tour_matrix(problem)
    steps = encode_permutation(matrix, penalty=penalty)

    def order_of(step_of: Solution | None) -> Any:
        if step_of is None:
            return None
        order = np.argsort(step_of)
        if problem.closed:
            return canonical(problem, order)
        path = np.roll(order, -step_of[-1])[1:]
        backwards = path[-1] == problem.start or path[0] == problem.end
        return canonical(problem, path[::-1] if backwards and problem.symmetric else path)

    def state_of(order: Solution) -> Any:
        return steps.write_in(np.argsort(np.append(order, problem.size)[: len(matrix)]))

    return replace(
        steps,
        offset=steps.offset + bonus,
        read_out=lambda state: order_of(steps.read_out(state)),
        write_in=state_of,
        repair=lambda activations: order_of(_nearest_places(len(matrix), activations)),
    )


def tour_matrix(problem: TSP) -> tuple[Floats, float]:
    """Return the distances of a plain closed tour that stands for the problem, and an offset.

    Forbidden edges are made dear, and fixed edges and ends cheap. The offset is what that takes
    off the length of a feasible tour.
    """
    size, cities = problem.size, np.arange(problem.size)
    matrix = np.zeros((size + (not problem.closed),) * 2)
    matrix[:size, :size] = distances(problem.metric, cities[:, None], cities)
    np.fill_diagonal(matrix, 0)
    allowed = np.isfinite(matrix)
    penalty = edge_penalty(matrix[allowed])
    matrix[~allowed] = matrix[allowed].max() + penalty

    fixed = closed_fixed_edges(problem)
    wanted = np.zeros_like(allowed)
    wanted[tuple(fixed.T)] = True
    matrix[(wanted | wanted.T) if problem.symmetric else wanted] -= penalty
    return matrix, penalty * len(fixed)


def edges_changed(problem: TSP, order: Solution, activations: Any) -> int:
    """How many edges of a tour the net did not have, with its activations thresholded at 0.5."""
    side = problem.size + (not problem.closed)
    on = np.reshape(activations, (side, side)) > 0.5
    tails, heads = (on[cities] for cities in problem.edges(order))
    held = np.roll(tails, 1, axis=1) & heads
    if problem.symmetric:
        held |= np.roll(tails, -1, axis=1) & heads
    return int(np.count_nonzero(~held.any(axis=1)))
