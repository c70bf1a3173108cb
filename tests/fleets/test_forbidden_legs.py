"""Fleets with forbidden legs, which are built around a plan that is known to serve every stop."""

import math
import random
from itertools import permutations

import numpy as np
import pytest

import nnopt
from nnopt import Routing
from nnopt.problems.routing.violations import UNSERVED
from tests.fleets.test_search import checked, searched
from tests.routing_cases import VARIANTS, one_way_streets, planted_fleet, random_case

RULES = [(False, False), (True, False), (False, True), (True, True)]  # capacities and windows


def solve(problem, method="auto", **options):
    result = nnopt.solve(problem, method, **{"seed": 0, "threads": 1} | options)
    assert {violation.name for violation in result.violations} <= {UNSERVED}
    return result


@pytest.mark.parametrize("method", ["auto", "ring"])
@pytest.mark.parametrize("fleet", [{}, {"vehicles": 1}, {"demands": 1, "capacity": 12}], ids=str)
@pytest.mark.parametrize("chain", [3, 10])
def test_a_chain_of_one_way_streets_is_found(method, fleet, chain):
    for seed in range(3):
        assert solve(one_way_streets(seed, 20, chain, **fleet), method).feasible


@pytest.mark.parametrize("method", ["auto", "ring"])
def test_a_long_chain_is_found_though_the_longest_route_counts(method):
    for seed in range(2):
        problem = one_way_streets(seed, 100, 50, vehicles=3, objective="longest")
        assert solve(problem, method).feasible


@pytest.mark.parametrize("fixed_cost", [0, 5000])
def test_each_of_several_one_way_loops_gets_its_own_van(fixed_cost):
    loops = np.pad(np.arange(1, 13).reshape(3, 4), ((0, 0), (1, 1)))
    allowed = np.eye(13, dtype=bool)
    allowed[loops[:, :-1], loops[:, 1:]] = True
    van = nnopt.Vehicle(fixed_cost=fixed_cost, count=3)
    for seed in range(30):
        lengths = nnopt.TSP.from_points(1000 * np.random.default_rng(seed).random((13, 2)))
        lengths = np.where(allowed, lengths.distances(), np.inf)
        problem = Routing.from_matrix(lengths, symmetric=False, vehicles=[van])
        assert solve(problem, effort=0.15).feasible


def test_a_large_plan_is_served_without_any_time_to_search():
    rng = np.random.default_rng(0)
    lengths = nnopt.TSP.from_points(rng.random((1201, 2))).distances()
    lengths = np.where(rng.random(lengths.shape) < 0.3, np.inf, lengths)
    fleet = {"vehicles": 75, "demands": 1, "capacity": 20, "time_windows": {1: (0, 100)}}
    problem = Routing.from_matrix(lengths, symmetric=False, **fleet)
    assert len(problem.unserved(solve(problem, time_limit=1e-6).solution)) < 10


@pytest.mark.parametrize("forbidden", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("rules", RULES, ids=str)
def test_a_small_planted_plan_is_matched(forbidden, rules):
    for seed in range(4):
        problem, plan = planted_fleet(seed, 20, 1 + 2 * (seed > 1), forbidden, *rules)
        assert nnopt.evaluate(problem, plan).feasible
        result = solve(problem)
        assert result.feasible
        assert result.objective <= 1.05 * problem.objective(plan)


@pytest.mark.parametrize(
    ("forbidden", "rules", "method"),
    [
        (0.1, RULES[3], "ring"),
        (0.5, RULES[3], "ring"),
        (0.9, RULES[1], "ring"),
        (0.9, RULES[3], "auto"),
    ],
)
def test_a_large_planted_plan_is_served(forbidden, rules, method):
    problem, _ = planted_fleet(1, 200, 12, forbidden, *rules)
    assert solve(problem, method, effort=0.5).feasible


def test_threads_and_recombination_keep_to_allowed_legs():
    problem, _ = planted_fleet(1, 450, 30, 0.7, loads=True)
    assert solve(problem, nnopt.AutoRoutes(recombine=True), effort=0.1, threads=2).feasible


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_search_matches_brute_force_with_half_of_the_legs_forbidden(variant):
    for seed in range(4):
        case, rng = random_case(seed, variant), random.Random(seed)
        for origin, destination in permutations(range(len(case.distances)), 2):
            if rng.random() < 0.5:
                case.distances[origin][destination] = math.inf
        problem = case.problem(partial=True)
        rest = problem.without_impossible()
        missing, cost = checked(rest, searched(rest, 1e7))
        fewest, least = case.optimum()
        assert missing + len(problem.impossible) == fewest
        assert fewest or cost == pytest.approx(least)


def test_a_run_that_is_stopped_early_uses_no_forbidden_leg():
    problem, _ = planted_fleet(0, 60, 5, 0.9, loads=True, windows=True)
    solve(problem, callback=lambda progress: progress.stage == "search" and progress.done > 0.05)


def test_a_few_forbidden_legs_do_not_mislead_the_rings():
    lengths = nnopt.TSP.from_points(np.random.default_rng(0).random((200, 2))).distances()
    barred = np.where(np.random.default_rng(1).random(lengths.shape) < 0.02, np.inf, lengths)
    free, some = (
        solve(Routing.from_matrix(matrix, symmetric=False, demands=1, capacity=15), "ring")
        for matrix in (lengths, barred)
    )
    assert some.objective < 1.1 * free.objective
