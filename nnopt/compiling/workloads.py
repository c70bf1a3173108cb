"""Small generated problems that between them call every kernel with all its argument types.

Numba compiles a kernel when it is first called, so running these fills the cache. A new kernel, or
a new type of argument, needs a line here: `pytest --precompiled` names any that is missed.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

import nnopt
from nnopt.compiling.route_workloads import route_search
from nnopt.encoders.circuit import Circuit
from nnopt.learners.grid import Grid
from nnopt.learners.perceptron import train_perceptron
from nnopt.learners.som_training import train_online
from nnopt.networks.inhibition import ColourWeights
from nnopt.networks.weights import Floats
from nnopt.pipeline.methods import METHODS
from nnopt.problems.sparse_tour import SparseTour
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.winner_take_all import compete
from nnopt.tables.labels import Labels
from nnopt.tuning.candidates import choose_edges

_EFFORT = 0.02  # enough to enter each stage
_TOUR_SIZES = 5, 12, 20, 50, 200, 600, 1500  # cities, on both sides of each change of path
_SIZES = 6, 40  # variables or vertices: few enough to try every answer, and too many for that
_NO_TIME = 1e-9  # seconds; under any longer limit, the path would depend on the machine's speed
# A net's largest weight and its bias, which decide the types of its weights and fields.
_NUMBER_RANGES = (
    (1, 0),  # 8 bits for both
    (100, 0),  # 8-bit weights and 16-bit fields
    (1000, 0),  # 16 bits for both
    (100, 10**8),  # 8-bit weights and 32-bit fields
    (1000, 10**8),  # 32 bits for both
    (1000, 10**15),  # floats
)


def _random(*shape: int) -> Floats:
    return np.random.default_rng(0).random(shape)


def _symmetric(size: int, density: float = 1.0) -> Floats:
    """Return a matrix of numbers from 0 to 1, with a zero diagonal."""
    values, chances = _random(2, size, size)
    upper = np.triu(values * (chances < density), 1)
    return upper + upper.T


def _solve(
    problem: nnopt.Problem, method: Any = "auto", effort: float = _EFFORT, **options: Any
) -> None:
    nnopt.solve(problem, method, effort=effort, seed=0, threads=1, **options)


def _solve_by_every_method(problem: nnopt.Problem) -> None:
    for method in METHODS[type(problem)]:
        _solve(problem, method.name)


def _tours(size: int) -> Iterator[nnopt.TSP]:
    """Yield a tour of each kind that has a path of its own."""
    points = _random(size, 2)
    yield nnopt.TSP.from_points(points)
    yield nnopt.TSP.from_points(points, closed=False, start=0, fixed_edges=[(1, 2), (2, 3)])
    yield nnopt.TSP.from_points(points + 50 * (np.arange(size) % 3)[:, None])
    yield nnopt.TSP.from_points(_random(size, 20))
    if size <= 600:
        yield nnopt.TSP.from_matrix(_symmetric(size))
        yield nnopt.TSP.from_matrix(_random(size, size))


def _auto_tours() -> None:
    for size in _TOUR_SIZES:
        for problem in _tours(size):
            _solve(problem)
            _solve(problem, time_limit=_NO_TIME)
    problem = nnopt.TSP.from_points(_random(600, 2))
    _solve(problem, effort=1.0)  # Only a long run has time for crossover.
    for ranking in "alpha", "distance":
        _solve(problem, nnopt.AutoTour(ranking))
        nnopt.candidates(problem, ranking=ranking)


def _hurried_candidates() -> None:
    """Choose edges as a large tour does under a short time limit."""
    circuit, run = Circuit(nnopt.TSP.from_points(_random(200, 2))), Run(seed=0)
    run.budget = run.budget.share(most=1.0)
    choose_edges(circuit, circuit.plain_tour(), 5, run)


def _tour_networks() -> None:
    _solve(nnopt.TSP.from_points(_random(4000, 2)), effort=0.1)  # The edge net ranks the edges.
    for problem in _tours(50):
        _solve(problem, "hopfield")
        _solve(problem, nnopt.HopfieldEdges(sweeps=1))  # The repair has to join its many pieces.
        _solve(problem, "hopfield-tank")
        _solve(problem, "hopfield-discrete")
    _solve(nnopt.TSP.from_points(_random(200, 2)), "hopfield-tank")
    _solve(nnopt.TSP.from_points(_random(200, 2)), "ring")
    _solve(nnopt.TSP.from_points(_random(200, 2)), "ring", effort=0.2)  # A long schedule.


def _bounds() -> None:
    for size in 5, 50, 200:
        for problem in _tours(size):
            nnopt.lower_bound(problem, time_limit=None)


def _tour_proofs() -> None:
    for problem in _tours(50):
        _solve(problem, prove=True)


def _roads() -> None:
    import networkx

    streets = networkx.grid_2d_graph(4, 4)
    _solve(nnopt.TSP.from_graph(streets, weight=None))
    lengths = np.where(_random(60, 60) < 0.1, 1 + _random(60, 60), np.inf)
    lengths[np.arange(60), np.arange(-1, 59)] = 2.0  # This makes sure of one tour.
    _solve(nnopt.TSP.from_matrix(lengths))


def _replicas() -> None:
    """Sweep in every layout and number type. A solve would choose among them by size and time."""
    generator = np.random.default_rng(0)
    for weight, bias in _NUMBER_RANGES:
        net = nnopt.HopfieldNet(np.rint(weight * _symmetric(8)), np.full(8, bias))
        for layout in (
            LaneLayout(net),
            SerialLayout(net, 1),
            SerialLayout(net, 1, random_order=True),
        ):
            replicas = layout.replicas(generator)
            replicas.randomize()
            replicas.sweep(1.0)
            replicas.energies()


def _binary_problems() -> None:
    for size in _SIZES:
        weights = _symmetric(size, 0.3)
        _solve_by_every_method(nnopt.QUBO(weights - np.diag(_random(size))))
        _solve_by_every_method(nnopt.MaxCut(np.rint(10 * weights)))
        _solve_by_every_method(nnopt.MultiFlop(size, 2))
        model = nnopt.ConstraintModel(size, maximize=_random(size))
        model.limit(np.arange(1, size + 1), upper=size)
        _solve_by_every_method(model)
    _solve(nnopt.ConstraintModel.from_arrays([1], [[1]], upper=3, bounds=(0, None)))


def _graph_problems() -> None:
    kinds: tuple[Any, ...] = nnopt.Clique, nnopt.IndependentSet, nnopt.Coloring
    for kind, size, density in product(kinds, _SIZES, (0.1, 0.6)):
        problem = kind(np.sign(_symmetric(size, density)))
        _solve_by_every_method(problem)
        _solve(problem, initial=nnopt.solve(problem, effort=_EFFORT, seed=0).solution)


def _weighted_colour_net() -> None:
    """Run a colour net whose edges have weights, where those of a `Coloring` are all 1."""
    problem, run = nnopt.Coloring(np.sign(_symmetric(20, 0.5))), Run(seed=0, threads=1)
    weights = ColourWeights(problem.adjacency * 1.5, colours=3)
    flops = nnopt.Groups(np.eye(problem.size).repeat(3, axis=1), 1, 1)
    compete(nnopt.HopfieldNet(weights, groups=flops), run, run.budget.share(most=1e5))


def _assignments() -> None:
    for size in 5, 16:
        flow, distance = _symmetric(size), _random(size, size)
        _solve_by_every_method(nnopt.QAP(flow, distance))
        _solve_by_every_method(nnopt.QAP(np.rint(10 * flow), np.rint(10 * distance)))


def _learners() -> None:
    points, generator = _random(20, 2), np.random.default_rng(0)
    train_perceptron(points, np.arange(20) % 2, epochs=1)
    train_online(Grid((2, 2)), points[:4], points, 1, (1.0, 0.5), (0.5, 0.1), generator)


def _sparse_tours() -> None:
    links = np.argwhere(_symmetric(20, 0.5))
    problem = SparseTour.from_links(Labels(range(20)), links)
    _solve_by_every_method(problem)
    _solve(problem, nnopt.HopfieldEdges(sweeps=0), polish=True)


def _plans() -> None:
    nnopt.evaluate(nnopt.Routing.from_points(_random(3, 2)), [[1, 2]])


# The slowest come first, so that the workers finish together.
WORKLOADS = (
    route_search,
    _auto_tours,
    _replicas,
    _tour_proofs,
    _binary_problems,
    _graph_problems,
    _assignments,
    _learners,
    _weighted_colour_net,
    _tour_networks,
    _hurried_candidates,
    _bounds,
    _roads,
    _plans,
    _sparse_tours,
)
