"""What the workloads of `nnopt compile` are written with.

A workload solves small generated problems, which between them call every kernel with all its
argument types. Numba compiles a kernel when it is first called, so that fills the cache. A new
kernel, or a new type of argument, needs a line in its family's `workloads.py`: `pytest
--precompiled` names any that is missed.
"""

from collections.abc import Callable, Iterable

import numpy as np

from nnopt.jobs.method import Kind
from nnopt.jobs.result import Result
from nnopt.problems.base import Problem
from nnopt.runtime.arrays import Floats

Solve = Callable[..., Result]  # `nnopt.solve` with a seed, one thread and little effort.
Workload = Callable[[Solve], None]

SIZES = 6, 40  # Variables or vertices: few enough to try every answer, and too many for that.


def uniform(*shape: int) -> Floats:
    return np.random.default_rng(0).random(shape)


def symmetric(size: int, density: float = 1.0) -> Floats:
    """Return a matrix of numbers from 0 to 1, with a zero diagonal."""
    values, chances = uniform(2, size, size)
    upper = np.triu(values * (chances < density), 1)
    return upper + upper.T


def by_every_method(solve: Solve, kinds: Iterable[Kind], problem: Problem) -> None:
    """Solve a problem by each of the methods that it has among these kinds."""
    for method in next(kind for kind in kinds if kind.problem is type(problem)).methods:
        solve(problem, method.name)
