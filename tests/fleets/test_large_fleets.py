"""Large plans when time is short: every stop is served, in work that grows about linearly."""

import numpy as np
import pytest

import nnopt
from nnopt import Routing, Vehicle
from nnopt.fleets.search import annealer
from nnopt.training.routing_instances import generate_routing
from tests.routing_cases import solvable_cases

POINTS = np.random.default_rng(0).random((3001, 2))


def hurried(problem):
    return nnopt.solve(problem, time_limit=1e-6, seed=0, threads=1)


def test_unlimited_vans_serve_all_windows_with_no_time():
    result = hurried(generate_routing(3000, windows=True, seed=0))
    assert result.feasible
    assert len(result.labeled) < 1500


def test_each_stop_finds_the_kind_of_van_that_suits_it():
    fleet = [Vehicle([9, 0], count=None), Vehicle([0, 9], count=None)]
    assert hurried(
        Routing.from_points(POINTS, demands=np.eye(2)[np.arange(3001) % 2], vehicles=fleet)
    ).feasible


@pytest.mark.parametrize("vehicles", [1, None])
@pytest.mark.parametrize("length", [2, 50, 2500])
def test_chains_of_precedences_are_served_with_no_time(vehicles, length):
    chains = [(stop + 1, stop) for stop in range(1, 2500) if stop % length]
    assert hurried(Routing.from_points(POINTS, vehicles=vehicles, precedences=chains)).feasible


def test_a_chain_is_not_inserted_stop_by_stop_if_that_would_outlast_the_limit(monkeypatch):
    inserted, iterate = [], annealer.iterate

    def spy(state, steps, temperature, fill):
        inserted.extend(fill)
        iterate(state, steps, temperature, fill)

    monkeypatch.setattr(annealer, "iterate", spy)
    chain = np.column_stack([np.arange(1, 20_000), np.arange(2, 20_001)])
    points = np.random.default_rng(0).random((20_001, 2))
    assert nnopt.solve(Routing.from_points(points, precedences=chain), time_limit=0.3).feasible
    assert not inserted


def test_appending_breaks_no_rule_of_any_variant(monkeypatch):
    monkeypatch.setattr(annealer, "_FILLED_AT_ONCE", 0)
    served = 0
    for _, problem in solvable_cases(60, stops=12):
        result = nnopt.solve(problem, nnopt.AutoRoutes("insertion"), time_limit=1e-9)
        assert {violation.name for violation in result.violations} <= {"unserved stop"}
        served += result.feasible
    assert served > 10


def test_a_long_route_that_is_late_nearly_everywhere_is_repaired():
    random = np.random.default_rng(0)
    opens = random.uniform(2, 50, 1500)
    windows = np.column_stack([opens, opens + 1])
    windows[0] = 0, 60
    pairs = [(stop, stop + 1) for stop in range(1, 200, 2) if opens[stop] + 2 < opens[stop + 1]]
    problem = nnopt.Routing.from_points(
        random.random((1500, 2)), time_windows=windows, precedences=pairs
    )
    result = nnopt.solve(problem, initial=[list(range(1, 1500))], effort=1e-3, seed=0)
    assert [stage.feasible for stage in result.stages] == [False, True, True]
