"""Small generated graphs that between them call every kernel for graphs."""

from itertools import product
from typing import Any

import numpy as np

from nnopt.graphs.methods import KINDS
from nnopt.jobs.workloads import SIZES, Solve, by_every_method, symmetric
from nnopt.problems.vertices import Clique, Coloring, IndependentSet


def _graph_problems(solve: Solve) -> None:
    kinds: tuple[Any, ...] = Clique, IndependentSet, Coloring
    for kind, size, density in product(kinds, SIZES, (0.1, 0.6)):
        problem = kind(np.sign(symmetric(size, density)))
        by_every_method(solve, KINDS, problem)
        solve(problem, initial=solve(problem).solution)


WORKLOADS = (_graph_problems,)
