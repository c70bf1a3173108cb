"""A length that no tour can beat, for problems whose optimum nobody knows."""

import math
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.geometry.distance import CHEBYSHEV, COSINE, EUCLIDEAN, HAVERSINE, MANHATTAN, TRUNCATED
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, neighbour_pairs
from nnopt.geometry.sites import Sites
from nnopt.geometry.space import space_of
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.proofs.branch_and_cut.search import TourSearch
from nnopt.tours.proofs.complete import DISTANCE_MARGIN
from nnopt.tours.proofs.held_karp import held_karp, proven_sum

MOST_CITIES = 10_000  # for a relaxation; past this, it takes many minutes
_MOST_QUICK_NODES = 1000  # for a relaxation without a time limit
_TRUE_METRICS = EUCLIDEAN, MANHATTAN, CHEBYSHEV, HAVERSINE
_NEAREST = 6  # edges of each node that a relaxation begins with
TRUNCATED_SLACK = 0.1  # the most that cutting a distance off takes from it
COSINE_SLACK = 0.5  # the most that a detour saves: two turns of 60 degrees against one of 120


def lower_bound(problem: Any, time_limit: float | None = None) -> float:
    """Prove a length that no feasible tour or path can beat.

    It is the bound with which `solve(prove=True)` begins: the linear relaxation with subtour and
    comb cuts, or Held and Karp's 1-trees where that would take long.

    Args:
        problem: A `TSP`, or a tsplib95 problem.
        time_limit: Seconds. A short limit may give a weaker bound, which is as valid. A long one
            gives a stronger one to more than 1,000 cities.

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
    bound = one_tree_bound(problem, run)
    if bound == math.inf or problem.size > MOST_CITIES:
        return bound
    # A tour with a placeholder is at least that long. Unless that may be best, they only disturb.
    without, cap = problem.without_placeholders(), problem.placeholder_threshold
    relaxed = _root_bound(without, run)
    if relaxed > cap + plain_bound(problem):
        without, relaxed = problem, _root_bound(problem, run)
    return max(bound, _rounded_up(relaxed, without))


def _root_bound(problem: TSP, run: Run) -> float:
    """Return the relaxation's bound, or -inf if it is not to be had in this run."""
    circuit = exact_circuit(problem)
    if not run.budget.timed and circuit.metric.size > _MOST_QUICK_NODES:
        return -math.inf
    budget = run.budget.share(usual=costs.usual_root(circuit.metric.size))
    if not budget.left or (pairs := nearest_pairs(circuit, run)) is None:
        return -math.inf
    metric, fixed, tour = circuit.metric, circuit.fixed, circuit.plain_tour()
    search = TourSearch(metric, fixed, tour, pairs, problem.integral, run.generator(), budget)
    search.bound_root()
    return search.bound


def exact_circuit(problem: TSP) -> Circuit:
    """Return a circuit with the problem's own optimum.

    Cities at one point are merged only where no return to it can pay, as it may under rounding.
    """
    if not problem.metric.has_points or problem.metric.tag in _TRUE_METRICS:
        return Circuit(problem)
    return Circuit(problem, Sites(space_of(problem.metric), np.arange(problem.size)))


def nearest_pairs(circuit: Circuit, run: Run) -> Pairs | None:
    """Return each node's shortest edges, or None if the run stops first."""
    if circuit.metric.size < 4:  # There is only one tour.
        return circuit.fixed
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
        slack, circuit = COSINE_SLACK, exact_circuit(problem)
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
    least = 0.0 if problem.metric.has_points else min(problem.metric.data.min(), 0.0)
    return _rounded_up(proven_sum(np.full(problem.size, least)), problem)


def _rounded_up(bound: float, problem: TSP) -> float:
    return math.ceil(bound) if problem.integral and math.isfinite(bound) else bound
