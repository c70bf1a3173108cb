"""Small generated graphs that between them call every kernel for graphs."""

from itertools import product
from typing import Any

import numpy as np

from nnopt.graphs.methods import KINDS
from nnopt.graphs.network.inhibition import ColourWeights
from nnopt.graphs.network.winner_take_all import compete
from nnopt.jobs.workloads import SIZES, Solve, by_every_method, symmetric
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.runtime.run import Run


def _graph_problems(solve: Solve) -> None:
    kinds: tuple[Any, ...] = Clique, IndependentSet, Coloring
    for kind, size, density in product(kinds, SIZES, (0.1, 0.6)):
        problem = kind(np.sign(symmetric(size, density)))
        by_every_method(solve, KINDS, problem)
        solve(problem, initial=solve(problem).solution)


def _weighted_colour_net(solve: Solve) -> None:
    """Run a colour net whose edges have weights, where those of a `Coloring` are all 1."""
    problem, run = Coloring(np.sign(symmetric(20, 0.5))), Run(seed=0, threads=1)
    weights = ColourWeights(problem.adjacency * 1.5, colours=3)
    flops = Groups(np.eye(problem.size).repeat(3, axis=1), 1, 1)
    compete(HopfieldNet(weights, groups=flops), run, run.budget.share(most=1e5))


WORKLOADS = (
    _graph_problems,
    _weighted_colour_net,
)
