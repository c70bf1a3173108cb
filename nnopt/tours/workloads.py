"""Small generated tours that between them call every kernel for tours."""

from collections.abc import Iterator

import numpy as np

from nnopt.jobs.workloads import Solve, by_every_method, symmetric, uniform
from nnopt.problems.tour.problem import TSP
from nnopt.problems.tour.sparse import SparseTour
from nnopt.runtime.run import Run
from nnopt.tables.labels import Labels
from nnopt.tours import sparse
from nnopt.tours.bound import lower_bound
from nnopt.tours.candidates.choice import choose_edges
from nnopt.tours.candidates.listing import candidates
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.methods import AutoTour
from nnopt.tours.network.dynamics import HopfieldEdges

_TOUR_SIZES = 5, 12, 20, 50, 200, 600, 1500  # cities, on both sides of each change of path
_NO_TIME = 1e-9  # seconds; under any longer limit, the path would depend on the machine's speed


def _tours(size: int) -> Iterator[TSP]:
    """Yield a tour of each kind that has a path of its own."""
    points = uniform(size, 2)
    yield TSP.from_points(points)
    yield TSP.from_points(points, closed=False, start=0, fixed_edges=[(1, 2), (2, 3)])
    yield TSP.from_points(points + 50 * (np.arange(size) % 3)[:, None])
    yield TSP.from_points(uniform(size, 20))
    yield TSP.from_points(uniform(size, 40))
    if size <= 600:
        yield TSP.from_matrix(symmetric(size))
        yield TSP.from_matrix(uniform(size, size))


def _auto_tours(solve: Solve) -> None:
    for size in _TOUR_SIZES:
        for problem in _tours(size):
            solve(problem)
            solve(problem, time_limit=_NO_TIME)
    problem = TSP.from_points(uniform(600, 2))
    solve(problem, effort=1.0)  # Only a long run has time for crossover.
    for ranking in "alpha", "distance":
        solve(problem, AutoTour(ranking))
        candidates(problem, ranking=ranking)


def _tour_proofs(solve: Solve) -> None:
    for problem in _tours(50):
        solve(problem, prove=True)


def _tour_networks(solve: Solve) -> None:
    solve(TSP.from_points(uniform(4000, 2)), effort=0.1)  # The edge net gives the start.
    for problem in _tours(50):
        solve(problem, "hopfield")
        solve(problem, HopfieldEdges(sweeps=1))  # The repair has to join its many pieces.
        solve(problem, "hopfield-tank")
        solve(problem, "hopfield-discrete")
    solve(TSP.from_points(uniform(200, 2)), "hopfield-tank")
    solve(TSP.from_points(uniform(200, 2)), "ring")
    solve(TSP.from_points(uniform(200, 2)), "ring", effort=0.2)  # A long schedule.


def _hurried_candidates(solve: Solve) -> None:
    """Choose edges as a large tour does under a short time limit."""
    circuit, run = Circuit(TSP.from_points(uniform(200, 2))), Run(seed=0)
    run.budget = run.budget.share(most=1.0)
    choose_edges(circuit, circuit.plain_tour(), 5, run)


def _bounds(solve: Solve) -> None:
    for size in 5, 50, 200:
        for problem in _tours(size):
            lower_bound(problem, time_limit=None)


def _roads(solve: Solve) -> None:
    import networkx

    streets = networkx.grid_2d_graph(4, 4)
    solve(TSP.from_graph(streets, weight=None))
    lengths = np.where(uniform(60, 60) < 0.1, 1 + uniform(60, 60), np.inf)
    lengths[np.arange(60), np.arange(-1, 59)] = 2.0  # This makes sure of one tour.
    solve(TSP.from_matrix(lengths))


def _sparse_tours(solve: Solve) -> None:
    links = np.argwhere(symmetric(20, 0.5))
    problem = SparseTour.from_links(Labels(range(20)), links)
    by_every_method(solve, sparse.KINDS, problem)
    solve(problem, HopfieldEdges(sweeps=0), polish=True)


WORKLOADS = (
    _auto_tours,
    _tour_proofs,
    _tour_networks,
    _hurried_candidates,
    _bounds,
    _roads,
    _sparse_tours,
)
