"""Stops that a plan leaves out, and what the result says of them."""

import numpy as np
import pytest

import nnopt
from nnopt import Routing
from nnopt.cli.details import account_fields, account_lines
from tests.routing_cases import random_case

POINTS = 100 * np.random.default_rng(0).random((41, 2))


def day(heavy=(), **fleet):
    """Forty stops, of which the heavy ones fit no van."""
    demands = np.where(np.isin(np.arange(41), heavy), 90, 1)
    return Routing.from_points(POINTS, demands=demands, capacity=12, vehicles=4, **fleet)


def test_a_refusal_names_the_option_that_plans_the_rest():
    with pytest.raises(nnopt.InputError, match=r"over the capacity.*partial=True \(--partial\)"):
        day([7])


def test_a_partial_plan_is_the_best_by_brute_force():
    seen = 0
    for seed in range(120):
        more = ("precedence", "shipments", "prizes")[seed % 3]
        case = random_case(seed, "windows", "one-way", "forbidden", "shifts", more, stops=4)
        if (problem := case.problem(partial=True)).impossible:
            seen += 1
            result = nnopt.solve(problem)
            assert (problem.fault_count(result.solution), result.objective) == case.optimum()
    assert seen > 5


@pytest.mark.parametrize("method", ["auto", "ring"])
def test_impossible_stops_are_left_out_with_their_reasons(method):
    problem = day([7], time_windows={3: (0, 1)}, precedences=[(3, 20), (5, 6)], partial=True)
    result = nnopt.solve(problem, method, seed=0, threads=1, effort=0.1)
    assert problem.unserved(result.solution) == [3, 7, 20]
    assert (result.feasible, result.stop_reason) == (False, "infeasible")
    assert not any(stage.feasible for stage in result.stages)
    assert result.violations == tuple(nnopt.evaluate(problem, result.solution).violations)
    (violation,) = result.violations
    assert "but closes at 1), 7 (its load of 90 is over the capacity of 12)" in violation.detail
    assert violation.detail.endswith("20 (it is linked to 3)")
    assert "  20: it is linked to 3" in account_lines(problem, result.solution)
    listed = account_fields(problem, result.solution)["impossible"]
    assert listed[2] == {"stop": 20, "reason": "it is linked to 3"}


def test_impossible_stops_cost_the_search_nothing():
    options = {"seed": 0, "threads": 1}
    problem = day([40], partial=True)
    without = Routing.from_points(POINTS[:40], demands=1, capacity=12, vehicles=4)
    result = nnopt.solve(problem, **options)
    assert [stage.name for stage in result.stages] == ["ring", "repair", "search"]  # No retry.
    assert result.objective < 1.01 * nnopt.solve(without, **options).objective
    start = np.append(result.solution, 40)
    assert nnopt.solve(problem, "ring", initial=start, **options).objective <= result.objective


@pytest.mark.parametrize("method", ["auto", "ring"])
def test_every_stop_may_be_impossible(method):
    result = nnopt.solve(day(range(41), partial=True), method)
    assert (result.labeled, result.stop_reason) == ({}, "infeasible")


@pytest.mark.parametrize("load", ["demands", "pickups"])
def test_the_fleet_is_called_too_small_if_its_capacity_proves_that(load):
    problem = Routing.from_points(POINTS, capacity=12, vehicles=3, **{load: 1})
    result = nnopt.solve(problem, effort=0.01, seed=0)
    (violation,) = result.violations
    assert violation.detail.endswith("; the fleet is too small: it holds 36 of 40")
    assert result.stop_reason == "infeasible"


def test_without_a_proof_the_result_only_says_that_no_plan_was_found():
    lengths = nnopt.TSP.from_points(POINTS).distances()
    lengths[:, [1, 2]], lengths[3, [1, 2]] = np.inf, 1  # Only stop 3 leads to either.
    problem = Routing.from_matrix(lengths, symmetric=False, vehicles=1)
    (violation,) = nnopt.solve(problem, effort=0.1, seed=0).violations
    assert violation.detail[1:] == "; no plan that serves them was found"
