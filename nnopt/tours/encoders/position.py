"""The TSP by position: a neuron for each city at each step."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.penalties import edge_penalty
from nnopt.encoders.position import encode_permutation, nearest_places
from nnopt.geometry.distance import distances
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.arrays import Floats
from nnopt.tours.encoders.repair import canonical, closed_fixed_edges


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
        repair=lambda activations: order_of(nearest_places(len(matrix), activations)),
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
