"""The recombination of routes, against brute force."""

from itertools import combinations, permutations

import numpy as np
import pytest

import nnopt
from nnopt.fleets.recombination import recombine
from nnopt.fleets.search.pool import RoutePool
from nnopt.runtime.run import Run
from tests.routing_cases import solvable_cases


def every_route(case, problem):
    """Return a pool with the shortest route of each van through each set of stops."""
    rows = []
    for van, kind in zip(case.vans, problem.fleet.type_of, strict=True):
        for size in range(1, len(case.stops) + 1):
            for stops in combinations(case.stops, size):
                length, route = min((case.length(van, way), way) for way in permutations(stops))
                if length < np.inf:
                    rows.append((route, length + van.fixed_cost, kind))
    routes, costs, kinds = zip(*rows, strict=True)
    starts = np.cumsum([0, *map(len, routes)])
    return RoutePool(np.concatenate(routes), starts, np.array(costs), np.array(kinds))


@pytest.mark.parametrize("variants", [["capacity"], ["mixed fleet", "fixed costs", "prizes"]])
def test_all_routes_recombine_to_the_best_plan(variants):
    improved = 0
    for case, problem in solvable_cases(12, *variants, stops=6):
        start, run = nnopt.solve(problem, "ring", effort=1e-3, seed=0), Run(seed=0, threads=1)
        if start.feasible:
            found = recombine(problem, start.solution, every_route(case, problem), run, run.budget)
            checked = nnopt.evaluate(problem, found)
            assert checked.feasible
            assert (0, checked.objective) == case.optimum()
            improved += checked.objective < start.objective
    assert improved


def test_without_time_the_plan_stays():
    case, problem = next(solvable_cases(1, "capacity"))
    start, run = nnopt.solve(problem).solution, Run(seed=0, threads=1)
    found = recombine(problem, start, every_route(case, problem), run, run.budget.share(most=0))
    assert found.tolist() == start.tolist()


def test_a_plan_without_routes_is_recombined_too():
    problem = nnopt.Routing.from_points(np.random.default_rng(0).random((12, 2)), prizes=0)
    result = nnopt.solve(problem, nnopt.AutoRoutes(recombine=True), effort=0.1, seed=0)
    assert (result.stages[-1].name, result.stages[-1].objective) == ("recombination", 0)
