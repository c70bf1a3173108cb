"""The route search, against brute force and the evaluator."""

from itertools import permutations

import numpy as np
import pytest

import nnopt
from nnopt import Routing, Vehicle
from nnopt.fleets.search import layout
from nnopt.fleets.search.nearness import nearest_stops
from nnopt.fleets.search.savings import savings
from nnopt.fleets.search.search import RouteSearch
from nnopt.fleets.search.task import Plan, solution_of, task_of
from nnopt.runtime.run import Run
from nnopt.training.routing_instances import generate_routing
from tests.routing_cases import VARIANTS, solvable_cases

NOTHING = Plan([], [])


def searched(problem, work, start=NOTHING, threads=1, pooling=False):
    task, run = task_of(problem), Run(seed=0, threads=threads)
    search = RouteSearch(task, nearest_stops(task, 40, run), run, pooling)
    search.start_from(start)
    search.anneal(run.budget.share(usual=work))
    return search


def checked(problem, search):
    """Return the stops missing and the cost, on which the search and the evaluator must agree."""
    solution = solution_of(problem, search.best)
    assert problem.fault_count(solution) == search.score.missing
    assert problem.objective(solution) == pytest.approx(search.cost)
    return search.score.missing, search.cost


def points(count, seed=0):
    return 1000 * np.random.default_rng(seed).random((count, 2))


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_search_alone_matches_brute_force(variant):
    for case, problem in solvable_cases(4, variant):
        missing, cost = checked(problem, searched(problem, 1e7))
        fewest, least = case.optimum()
        assert missing == fewest
        assert missing or cost == pytest.approx(least)


def test_tiny_problems_are_proven_by_default():
    for case, problem in solvable_cases(80):
        result, (fewest, least) = nnopt.solve(problem), case.optimum()
        assert problem.fault_count(result.solution) == fewest
        assert result.objective == pytest.approx(least)
        assert result.stop_reason == ("infeasible" if fewest else "optimal")


@pytest.mark.parametrize("tabled", [True, False])
def test_any_start_becomes_a_plan_that_breaks_no_rule(tabled, monkeypatch):
    monkeypatch.setattr(layout, "_MOST_TABLED", 1000 * tabled)
    random = np.random.default_rng(0)
    for _, problem in solvable_cases(40, stops=16):
        routes = list(random.integers(problem.size, size=(5, 7)))  # with repeats and depots
        start = Plan(routes, random.integers(len(problem.fleet.start), size=5).tolist())
        checked(problem, searched(problem, 5e6, start))


@pytest.mark.parametrize("optional", [False, True])
def test_threads_share_a_large_plan_and_improve_it(optional):
    prizes = np.random.default_rng(0).integers(5, 100, 901) if optional else None
    fleet = [Vehicle(12, count=60), Vehicle(20, end=None, fixed_cost=200, count=20)]
    problem = Routing.from_points(points(901), demands=1, vehicles=fleet, prizes=prizes)
    missing, cost = checked(problem, searched(problem, 2e8, threads=3))
    assert missing == 0
    assert cost < 1.01 * checked(problem, searched(problem, 2e8))[1]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_population_reaches_the_optimum_of_separate_clusters(threads):
    """Each of six far clusters fills one van, so trying each one's orders gives the optimum."""
    angles = np.repeat(np.arange(6), 5) * np.pi / 3
    stops = points(30) + 1e4 * np.column_stack([np.cos(angles), np.sin(angles)])
    problem = Routing.from_points(np.vstack([[0, 0], stops]), demands=1, capacity=5)
    lengths = problem.places.distances()
    optimum = sum(
        min(lengths[(0, *order), (*order, 0)].sum() for order in permutations(cluster))
        for cluster in np.arange(1, 31).reshape(6, 5)
    )
    assert checked(problem, searched(problem, 1e8, threads=threads)) == (0, pytest.approx(optimum))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_lone_route_finds_a_planted_order_among_precedences(threads):
    random = np.random.default_rng(0)
    order = np.append(0, 1 + random.permutation(40))
    lengths = random.integers(1, 100, (41, 41))
    lengths[order, np.roll(order, -1)] = 1
    pairs = order[np.sort([1 + random.choice(40, 2, replace=False) for _ in range(60)])]
    problem = Routing.from_matrix(lengths, vehicles=1, precedences=pairs)
    assert checked(problem, searched(problem, 5e7, threads=threads)) == (0, 41)


def test_a_fleet_that_is_too_small_serves_as_many_stops_as_fit():
    demands = np.append(0, np.tile([1, 4], 15))
    problem = Routing.from_points(points(31), demands=demands, capacity=9, vehicles=3)
    result = nnopt.solve(problem, seed=0, threads=1)
    assert (result.feasible, result.stop_reason) == (False, "infeasible")
    assert problem.fault_count(result.solution) == 30 - 18  # All small ones, and three large.


def test_a_fleet_with_no_room_to_spare_is_packed():
    random = np.random.default_rng(0)
    demands = np.append(0, random.permutation(1 + random.multinomial(96, [0.25] * 4, 10).ravel()))
    problem = Routing.from_points(points(41), demands=demands, capacity=100, vehicles=10)
    assert nnopt.solve(problem, seed=0, threads=1).feasible


@pytest.mark.parametrize("seed", range(3))
def test_no_more_dear_vans_are_used_than_a_smaller_fleet_needs(seed):
    opens = 600 * np.random.default_rng(seed).integers(2, 26, 121)
    windows = np.column_stack([opens, opens + 1200]).astype(float)
    windows[0] = 0, np.inf

    def solved(count):
        vans = Vehicle(fixed_cost=20_000, count=count)
        problem = Routing.from_points(
            points(121, seed), vehicles=vans, time_windows=windows, service_times=400
        )
        return nnopt.solve(problem, seed=0, threads=1, effort=0.5)

    assert not solved(len(solved(20).labeled) - 1).feasible


def test_no_work_goes_to_dropping_a_van_that_the_loads_need(monkeypatch):
    monkeypatch.delattr(RouteSearch, "_serve_all")
    van, windows = Vehicle(capacity=10, fixed_cost=20_000, count=3), {1: (0, 1e6)}
    problem = Routing.from_points(points(26), vehicles=van, demands=1, time_windows=windows)
    assert nnopt.solve(problem, seed=0, threads=1, effort=0.1).feasible


def test_three_vans_share_a_day_evenly():
    problem = Routing.from_points(
        np.vstack([[500, 500], points(60)]), vehicles=3, objective="longest"
    )
    result = nnopt.solve(problem, seed=0, threads=1)
    lengths = [day.distance[-1] for day in problem.schedule(result.solution)]
    assert len(lengths) == 3
    assert min(lengths) > 0.93 * max(lengths)
    assert max(lengths) < 0.42 * nnopt.solve(problem.places, seed=0).objective


def test_beside_a_far_stop_the_other_routes_are_as_short_as_they_can_be():
    near = points(30)
    problem = Routing.from_points(np.vstack([near, [1e4, 0]]), objective="longest")
    result = nnopt.solve(problem, seed=0, threads=1)
    far, *others = sorted(day.distance[-1] for day in problem.schedule(result.solution))[::-1]
    assert far == pytest.approx(2 * np.linalg.norm(near[0] - [1e4, 0]))
    assert sum(others) == pytest.approx(nnopt.solve(nnopt.TSP.from_points(near)).objective, 0.02)


def test_a_run_that_is_stopped_while_routes_are_overloaded_keeps_its_gains():
    problem = generate_routing(1000, False, 3)
    result = nnopt.solve(
        problem,
        nnopt.AutoRoutes("insertion"),
        seed=0,
        threads=1,
        effort=0.1,
        callback=lambda progress: progress.stage == "search" and progress.done > 0.7,
    )
    assert result.feasible
    assert result.objective < 0.97 * result.stages[0].objective


def test_the_pool_holds_distinct_feasible_routes_at_their_costs():
    problem = generate_routing(60, True, 1)
    pool = searched(problem, 5e7, pooling=True).pool()
    routes = np.split(pool.stops, pool.starts[1:-1])
    assert len({frozenset(route.tolist()) for route in routes}) == len(routes) > 20
    for route, cost in zip(routes[:50], pool.costs, strict=False):
        solution = problem.solution_of([route])
        assert problem.fault_count(solution) == 60 - len(route)
        assert problem.objective(solution) == cost


@pytest.mark.parametrize("end", [0, None])
def test_savings_serve_each_stop_within_the_capacity(end):
    problem = Routing.from_points(points(80), demands=1, vehicles=[Vehicle(9, end=end, count=None)])
    task = task_of(problem)
    plan = savings(task, nearest_stops(task, 40, Run()))
    assert not problem.violations(solution_of(problem, plan))
    assert len(plan.routes) < 14


@pytest.mark.parametrize(("name", "gap"), [("X-n101-k25", 1.5), ("R101", 1), ("ft53.3", 1)])
@pytest.mark.usefixtures("data")
def test_public_instances_come_near_their_optima(name, gap):
    assert nnopt.solve(nnopt.instance(name), effort=3, seed=0, threads=1).gap_percent < gap
