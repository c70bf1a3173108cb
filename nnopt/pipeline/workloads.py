"""Small generated problems that between them call every kernel outside the four families."""

import numpy as np

from nnopt.jobs.workloads import SIZES, Solve, by_every_method, symmetric, uniform
from nnopt.learners.grid import Grid
from nnopt.learners.perceptron import train_perceptron
from nnopt.learners.som_training import train_online
from nnopt.networks.hopfield import HopfieldNet
from nnopt.pipeline import assignments, quadratic
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.multiflop import MultiFlop
from nnopt.problems.qap import QAP
from nnopt.problems.qubo import QUBO
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.serial import SerialLayout

# A net's largest weight and its bias, which decide the types of its weights and fields.
_NUMBER_RANGES = (
    (1, 0),  # 8 bits for both
    (100, 0),  # 8-bit weights and 16-bit fields
    (1000, 0),  # 16 bits for both
    (100, 10**8),  # 8-bit weights and 32-bit fields
    (1000, 10**8),  # 32 bits for both
    (1000, 10**15),  # floats
)


def _replicas(solve: Solve) -> None:
    """Sweep in every layout and number type. A solve would choose among them by size and time."""
    generator = np.random.default_rng(0)
    for weight, bias in _NUMBER_RANGES:
        net = HopfieldNet(np.rint(weight * symmetric(8)), np.full(8, bias))
        for layout in (
            LaneLayout(net),
            SerialLayout(net, 1),
            SerialLayout(net, 1, random_order=True),
        ):
            replicas = layout.replicas(generator)
            replicas.randomize()
            replicas.sweep(1.0)
            replicas.energies()


def _binary_problems(solve: Solve) -> None:
    for size in SIZES:
        weights = symmetric(size, 0.3)
        by_every_method(solve, quadratic.KINDS, QUBO(weights - np.diag(uniform(size))))
        by_every_method(solve, quadratic.KINDS, MaxCut(np.rint(10 * weights)))
        by_every_method(solve, quadratic.KINDS, MultiFlop(size, 2))


def _assignments(solve: Solve) -> None:
    for size in 5, 16:
        flow, distance = symmetric(size), uniform(size, size)
        by_every_method(solve, assignments.KINDS, QAP(flow, distance))
        by_every_method(solve, assignments.KINDS, QAP(np.rint(10 * flow), np.rint(10 * distance)))


def _learners(solve: Solve) -> None:
    points, generator = uniform(20, 2), np.random.default_rng(0)
    train_perceptron(points, np.arange(20) % 2, epochs=1)
    train_online(Grid((2, 2)), points[:4], points, 1, (1.0, 0.5), (0.5, 0.1), generator)


WORKLOADS = (
    _replicas,
    _binary_problems,
    _assignments,
    _learners,
)
