"""A length that no tour can beat, for problems whose optimum nobody knows."""

import math
from typing import Any

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.errors import InputError
from nnopt.problems.convert import as_problem
from nnopt.problems.tsp import TSP
from nnopt.proofs.complete import STRETCH
from nnopt.proofs.held_karp import held_karp, proven_sum
from nnopt.runtime.run import Run


def lower_bound(problem: Any, time_limit: float | None = None) -> float:
    """A proven bound on the length of any feasible tour or path, by Held and Karp's 1-trees.

    It is a whole number where the distances are, and inf if it proves that every tour needs a
    forbidden edge. A `time_limit`, in seconds, may give a weaker bound, which is as valid.

    >>> lower_bound(TSP.from_points([(0, 0), (0, 3), (4, 0), (4, 3)], "EUC_2D"))
    14
    """
    run = Run(time_limit, seed=0, threads=1)
    problem = as_problem(problem)
    if not isinstance(problem, TSP):
        raise InputError(f"lower_bound applies to tours only, not to {type(problem).__name__}")
    if problem.size <= (3 if problem.closed and problem.symmetric else 1):
        return problem.objective(np.arange(problem.size))  # there is no other tour
    plain = _plain_bound(problem)
    circuit = Circuit(problem)
    slack = 1.0 if problem.integral else 0.0
    bound = held_karp(
        circuit.metric, circuit.fixed, circuit.sites, circuit.plain_tour(), slack, run
    )
    if bound > circuit.metric.barrier / 2:
        return math.inf
    if circuit.sites is not None and (repeats := problem.size - len(circuit.sites)):
        # The circuit visits a repeated point once, but rounding can pay a tour `slack` for each
        # return to one. A shortest closed walk makes fewer returns than it has points.
        bound = bound / STRETCH - slack * min(repeats, circuit.metric.size)
    bound = max(bound, plain)
    return math.ceil(bound) if problem.integral else bound


def _plain_bound(problem: TSP) -> float:
    """What holds if there is no time for a 1-tree. Only a matrix can have negative legs."""
    if problem.metric.has_points:
        return 0.0
    return proven_sum(np.full(problem.size, min(problem.metric.data.min(), 0.0)))
