"""Choosing among known routes, as a Hopfield net: set partitioning with a neuron for each route."""

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.problems.base import Solution
from nnopt.problems.routing.amounts import Floats, Integers
from nnopt.problems.routing.plans import plan_of
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.schedule import visits_of
from nnopt.runtime.deferred import sparse


def encode_routes(
    problem: Routing,
    incumbent: Solution,
    stops: Integers,
    starts: Integers,
    costs: Floats,
    kinds: Integers,
) -> HopfieldEncoding:
    """Return the net whose feasible states are the plans that can be made of these routes.

    The first neurons are the routes of `incumbent`, a feasible plan, and the others are the given
    ones. Each stop is a 1-flop over the routes that serve it, from which an optional stop may
    abstain. Each type of vehicle that could run out limits its routes. The objective must be
    "total", since the biases are the routes' costs.

    Args:
        stops, starts: route r visits `stops[starts[r] : starts[r + 1]]`, and breaks no rule.
        costs: each one's length, plus the fixed cost of its vehicle.
        kinds: the type of that vehicle.
    """
    plan, fleet = plan_of(incumbent), problem.fleet
    visits = visits_of(problem, plan)
    stops = np.append(plan.stops, stops)
    bounds = np.append(plan.bounds[:-1], len(plan.stops) + starts)
    kinds = np.append(visits.types, kinds)
    costs = np.append(visits.lengths + fleet.fixed_cost[visits.types], costs)
    count = len(costs)

    serves = sparse.csc_array((np.ones(len(stops)), stops, bounds), (problem.size, count)).tocsr()
    limited = np.flatnonzero(fleet.available < len(problem.stops))
    members = sparse.vstack([serves[problem.stops], sparse.csr_array(limited[:, None] == kinds)])
    lower = np.append(problem.required[problem.stops], np.zeros(len(limited)))
    upper = np.append(np.ones(len(problem.stops)), fleet.available[limited])
    bias = problem.prizes @ serves - costs
    flops = Groups(members, lower, upper, strength=float(np.abs(bias).max()) + 1)

    def read_out(state: State) -> Solution | None:
        if flops.misses(state).any():
            return None
        chosen = np.flatnonzero(state)
        routes = [stops[bounds[route] : bounds[route + 1]] for route in chosen]
        return problem.solution_of(routes, types=kinds[chosen])

    return HopfieldEncoding(
        HopfieldNet(sparse.csr_array((count, count)), bias, flops),
        offset=float(problem.prizes.sum()),
        read_out=read_out,
        write_in=lambda _: np.arange(count) < len(plan.vehicles),
        repair=lambda _: incumbent,
    )
