"""The cheapest plan that can be made of known routes: set partitioning, by HiGHS.

HiGHS finds nothing in a whole pool in the time that it has. So it gets a few promising routes, and
then more and more: those from the best plans, and those with the least reduced costs.
"""

import numpy as np

from nnopt.fleets import costs
from nnopt.fleets.search.pool import RoutePool
from nnopt.problems.base import Solution
from nnopt.problems.routing.plans import plan_of
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.schedule import visits_of
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import sparse
from nnopt.runtime.highs import solve_program
from nnopt.runtime.programs import LinearProgram
from nnopt.runtime.run import Run

_FIRST_ROUTES = 150  # Of each sort. HiGHS chooses among so many in about 10 ms.
_GROWTH = 1.4  # Of that number, from one try to the next.
_PRICING_STEPS = 400  # The order of the reduced costs has settled by then.
_AVERAGING = 0.05  # The weight of the latest choice of routes in the running mean.


def recombine(
    problem: Routing, incumbent: Solution, pool: RoutePool, run: Run, budget: Budget
) -> Solution:
    """Return the cheapest plan found among the routes of a feasible plan and of the pool.

    The objective must be "total", which is a sum over routes.
    """
    plan, fleet = plan_of(incumbent), problem.fleet
    visits = visits_of(problem, plan)
    stops = np.append(plan.stops, pool.stops)
    bounds = np.append(plan.bounds[:-1], len(plan.stops) + pool.starts)
    kinds = np.append(visits.types, pool.kinds)
    prices = np.append(visits.lengths + fleet.fixed_cost[visits.types], pool.costs)
    count = len(prices)

    # A required stop is served once, and an optional one at most once. No type drives more routes
    # than it has vehicles.
    serves = sparse.csc_array((np.ones(len(stops)), stops, bounds), (problem.size, count)).tocsr()
    limited = np.flatnonzero(fleet.available < len(problem.stops))
    drives = sparse.csr_array(limited[:, None] == kinds)
    program = LinearProgram(
        cost=prices - problem.prizes @ serves,
        rows=sparse.vstack([serves[problem.stops], drives], format="csr"),
        lower=np.append(problem.required[problem.stops], np.zeros(len(limited))),
        upper=np.append(np.ones(len(problem.stops)), fleet.available[limited]),
        low=np.zeros(count),
        high=np.ones(count),
        whole=np.ones(count, bool),
    )

    best = (np.arange(count) < len(plan.vehicles)).astype(float)
    reduced = _reduced_costs(program, best, budget.share(0.5))
    rank, offered = np.minimum(np.arange(count), reduced.argsort().argsort()), _FIRST_ROUTES
    while budget.left:
        part = program._replace(high=np.maximum(rank < offered, best))
        found = solve_program(part, run, budget, best).solution
        if found is not None and program.cost @ found < program.cost @ best:
            best = found
        if offered > rank.max(initial=0):
            break
        offered = round(offered * _GROWTH)
    chosen = np.flatnonzero(best)
    routes = [stops[bounds[route] : bounds[route + 1]] for route in chosen]
    return problem.solution_of(routes, types=kinds[chosen])


def _reduced_costs(program: LinearProgram, known: Floats, budget: Budget) -> Floats:
    """Return each route's cost less the duals of its rows, given a known solution.

    The duals climb Lagrange's bound along the mean of the recent subgradients, as in the volume
    algorithm. That is quicker than the simplex method, and can be cut short.
    """
    rows, columns = program.rows, program.rows.T.tocsr()
    most_duals = np.where(program.lower > 0, np.inf, 0.0)  # A row that may be empty earns nothing.
    # At first the rows of each known route share its cost.
    duals = best = np.minimum(rows @ (known * program.cost / columns.sum(axis=1)), most_duals)
    bound, step, mean = -np.inf, 0.1, known.copy()
    for _ in range(_PRICING_STEPS):
        if not budget.left:
            break
        budget.charge(costs.route_pricing(rows.nnz))
        reduced = program.cost - columns @ duals
        value = duals @ program.upper + np.minimum(reduced, 0).sum()
        if value > bound:
            bound, best, step = value, duals, min(1.2 * step, 2.0)
        else:
            step *= 0.97
        mean += _AVERAGING * ((reduced < 0) - mean)
        shortfall = program.upper - rows @ mean
        shortfall[(shortfall > 0) & (best == most_duals)] = 0.0
        length = step * (program.cost @ known - bound) / max(shortfall @ shortfall, 1e-9)
        duals = np.minimum(best + length * shortfall, most_duals)
    return program.cost - columns @ best
