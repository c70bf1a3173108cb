"""A length that no tour can beat, for problems whose optimum nobody knows."""

import math
from typing import Any

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.errors import InputError
from nnopt.geometry.distance import COSINE, TRUNCATED
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, neighbour_pairs
from nnopt.geometry.sites import Sites
from nnopt.geometry.space import space_of
from nnopt.problems.convert import as_problem
from nnopt.problems.tsp import TSP
from nnopt.proofs.complete import DISTANCE_MARGIN
from nnopt.proofs.held_karp import held_karp, proven_sum
from nnopt.runtime.run import Run

_NEAREST = 6  # edges of each node that a relaxation begins with
TRUNCATED_SLACK = 0.1  # the most that cutting a distance off takes from it
COSINE_SLACK = 0.5  # the most that a detour saves: two turns of 60 degrees against one of 120


def lower_bound(problem: Any, time_limit: float | None = None) -> float:
    """Prove a length that no feasible tour or path can beat, by Held and Karp's 1-trees.

    Args:
        problem: A `TSP`, or a tsplib95 problem.
        time_limit: Seconds. A short limit may give a weaker bound, which is as valid.

    Returns:
        The bound: a whole number where the distances are, and inf if every tour needs a forbidden
        edge. Placeholders such as 1e9 give the same bound as inf, unless every tour needs one.

    Raises:
        InputError: The problem is not a tour, or the time limit is not a positive number.

    >>> lower_bound(TSP.from_points([(0, 0), (0, 3), (4, 0), (4, 3)], "EUC_2D"))
    14
    """
    run = Run(time_limit, seed=0, threads=1)
    problem = as_problem(problem)
    if not isinstance(problem, TSP):
        raise InputError(f"lower_bound applies to tours only, not to {type(problem).__name__}")
    if problem.size <= (3 if problem.closed and problem.symmetric else 1):
        return problem.objective(np.arange(problem.size))  # there is no other tour
    return one_tree_bound(problem, run)


def full_circuit(problem: TSP) -> Circuit:
    """Return the circuit in which cities at one point stay apart, as rounding may make them."""
    if not problem.metric.has_points:
        return Circuit(problem)
    return Circuit(problem, Sites(space_of(problem.metric), np.arange(problem.size)))


def nearest_pairs(circuit: Circuit, run: Run) -> Pairs | None:
    """Return each node's shortest edges, or None if the run stops first."""
    if circuit.sites is None:
        metric = circuit.metric._replace(hub=-1)
        nearest = cheapest_edges(metric, np.zeros(metric.size), _NEAREST, run)
    else:
        nearest = circuit.sites.neighbours(run)
    return None if nearest is None else neighbour_pairs(nearest[:, :_NEAREST])


def one_tree_bound(problem: TSP, run: Run) -> float:
    """Return Held and Karp's bound, or what is proven of it when the run stops."""
    plain, cap = plain_bound(problem), problem.placeholder_threshold
    if cap < math.inf:
        # Costing each placeholder as a forbidden edge, but never above its own value, makes no
        # tour longer. So the bound holds for the given numbers, whatever they were meant to say.
        without = problem.without_placeholders()
        bound = _one_tree_bound(without, run, math.floor(cap) if without.integral else cap)
        if bound < math.inf:
            return _rounded_up(max(bound, plain), without)
    return _rounded_up(max(_one_tree_bound(problem, run), plain), problem)


def _one_tree_bound(problem: TSP, run: Run, cap: float = math.inf) -> float:
    """Return Held and Karp's bound, with no forbidden edge costing more than `cap`.

    It is inf if it shows that every tour needs a forbidden edge, and -inf if time runs out first.
    """
    slack = 1.0 if problem.integral else 0.0  # by how much the triangle inequality can fail
    slack = TRUNCATED_SLACK if problem.metric.tag == TRUNCATED else slack
    if problem.metric.tag == COSINE:  # a return to a repeated point can pay, so none are merged
        slack, circuit = COSINE_SLACK, full_circuit(problem)
    else:
        circuit = Circuit(problem)
    metric = circuit.metric._replace(barrier=float(min(circuit.metric.barrier, cap)))
    bound = held_karp(metric, circuit.fixed, circuit.sites, circuit.plain_tour(), slack, run)
    if bound > circuit.metric.barrier / 2:
        return math.inf
    if circuit.sites is not None and (repeats := problem.size - len(circuit.sites)):
        # The circuit visits a repeated point once, but rounding can pay a tour `slack` for each
        # return to one. A shortest closed walk makes fewer returns than it has points.
        bound = bound / DISTANCE_MARGIN - slack * min(repeats, metric.size)
    return bound


def plain_bound(problem: TSP) -> float:
    """Return what holds if there is no time for a 1-tree. Only a matrix can have negative legs."""
    if problem.metric.has_points:
        return 0.0
    least = min(problem.metric.data.min(), 0.0)
    return _rounded_up(proven_sum(np.full(problem.size, least)), problem)


def _rounded_up(bound: float, problem: TSP) -> float:
    return math.ceil(bound) if problem.integral and bound < math.inf else bound
