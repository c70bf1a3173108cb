"""A tour problem as a directed cycle through the edges that it allows."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distances
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.arrays import rotated
from nnopt.runtime.deferred import sparse
from nnopt.tours.encoders.repair import canonical, closed_fixed_edges, needs_repair

_MOST_EXITS = 12  # A city's mean. With more, Lin-Kernighan moves find their way.


def has_few_exits(problem: TSP) -> bool:
    """Return whether most edges of a matrix are forbidden."""
    if problem.metric.data.max() < np.inf:
        return False
    exits = np.isfinite(problem.metric.data).sum() / problem.size - 1
    return exits <= min(_MOST_EXITS, problem.size / 2)


def allowed_lengths(problem: TSP) -> NDArray[np.float64]:
    """Return the matrix of a plain cycle that stands for the problem, with inf for each edge that
    would break a path's ends or a one-way fixed edge. An open path gets one more city, the last."""
    size, cities = problem.size + (not problem.closed), np.arange(problem.size)
    lengths = np.zeros((size, size))
    lengths[: problem.size, : problem.size] = distances(problem.metric, cities[:, None], cities)
    np.fill_diagonal(lengths, np.inf)
    if needs_repair(problem):
        directed = closed_fixed_edges(problem)[len(problem.fixed_edges) * problem.symmetric :]
        tails, heads = directed.T
        kept = lengths[tails, heads]
        lengths[tails] = np.inf
        lengths[tails, heads] = kept
    return lengths


def allowed_graph(problem: TSP) -> sparse.csr_array:
    """Return the finite entries of `allowed_lengths`, lifted above 0."""
    lengths = allowed_lengths(problem)
    edges = np.nonzero(np.isfinite(lengths))
    values = lengths[edges]
    lifted = values - values.min(initial=0) + (np.abs(values).max(initial=0) or 1.0)
    return sparse.csr_array((lifted, edges), lengths.shape)


def solution_of_cycle(problem: TSP, cycle: Solution) -> Solution:
    """Return the solution that a cycle through the cities of `allowed_lengths` stands for."""
    return canonical(problem, cycle if problem.closed else rotated(cycle, cycle.argmax())[1:])
