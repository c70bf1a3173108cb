"""The rings of a fleet, judged by the evaluator and by plans that are plainly best."""

import numpy as np
import pytest

import nnopt
from nnopt import InputError, Routing, Vehicle
from nnopt.fleets.encoders.rings import FleetRingEncoding
from nnopt.fleets.network.schedule import FleetRingSettings, grow_rings, relocate
from nnopt.runtime.run import Run
from nnopt.training.routing_instances import generate_routing

RANDOM = np.random.default_rng(0)
POINTS = 100 * RANDOM.random((41, 2))
DEMANDS = np.vstack([[0, 0], RANDOM.integers(1, 10, (40, 2))])


def plan(problem, epochs=40, run=None):
    encoding, run = FleetRingEncoding(problem), run or Run(seed=0, threads=1)
    grow_rings(encoding.network, run, FleetRingSettings(epochs), run.budget)
    relocate(encoding.network, run, run.budget)
    return encoding.decode(encoding.network)


VARIANTS = {
    "two dimensions": {"demands": DEMANDS, "capacity": (40, 30)},
    "pickups": {"demands": DEMANDS[:, 0], "pickups": 2 * DEMANDS[:, 0], "capacity": 60},
    "mixed fleet": {
        "demands": 1,
        "vehicles": [Vehicle(9, count=2), Vehicle(15, start=1, end=2), Vehicle(12, end=None)],
    },
}


@pytest.mark.parametrize("fleet", VARIANTS.values(), ids=VARIANTS)
def test_the_rings_keep_to_the_limits(fleet):
    problem = Routing.from_points(POINTS, **fleet)
    solution = plan(problem)
    assert nnopt.evaluate(problem, solution).feasible
    assert len(problem.routes(solution)) > 1


@pytest.mark.parametrize(("metric", "unit"), [("euclidean", 1), ("haversine", 0.01)])
def test_each_of_four_full_clusters_gets_a_ring_of_its_own(metric, unit):
    corners = np.array([(9, 9), (9, -9), (-9, 9), (-9, -9)]).repeat(10, axis=0)
    points = unit * np.vstack([(0, 0), corners + POINTS[1:] / 100])
    problem = Routing.from_points(points, metric, demands=1, capacity=10)
    routes = sorted(map(sorted, problem.routes(plan(problem))))
    assert routes == np.arange(1, 41).reshape(4, 10).tolist()


def test_an_open_route_runs_straight_along_a_line():
    problem = Routing.from_points([(x, 0) for x in range(12)], vehicles=Vehicle(end=None))
    assert problem.routes(plan(problem)) == [list(range(1, 12))]


def test_a_stop_stays_out_if_its_prize_is_less_than_the_detour():
    points = [(0, 0), (1, 0), (1, 1), (50, 0)]
    for prize, left_out in (20, [3]), (200, []):
        problem = Routing.from_points(points, prizes=[None, None, 5, prize])
        assert problem.unserved(plan(problem)) == left_out


def test_the_vehicle_without_a_fixed_cost_wins():
    problem = Routing.from_points(POINTS, vehicles=[Vehicle(fixed_cost=500), Vehicle()])
    assert problem.routes(plan(problem)).vehicles == [1]


def test_for_the_longest_route_all_vehicles_share_the_stops():
    problem = Routing.from_points(POINTS, vehicles=3, objective="longest")
    assert max(map(len, problem.routes(plan(problem)))) <= 15


def test_a_fleet_that_is_too_small_is_overloaded_and_not_enlarged():
    problem = Routing.from_points(POINTS, vehicles=2, demands=1, capacity=10)
    routes = problem.routes(plan(problem))
    assert routes.vehicles == [0, 1]
    assert sorted(routes[0] + routes[1]) == list(range(1, 41))


@pytest.mark.parametrize("points", [[(0, 0), (1, 1)], [(0, 0)] * 5, [(0, 0), *[(3, 4)] * 20]])
def test_one_stop_and_stops_at_one_point(points):
    problem = Routing.from_points(points, demands=1, capacity=10)
    assert nnopt.evaluate(problem, plan(problem)).feasible


def test_a_stopped_run_still_takes_in_every_stop():
    problem, run = generate_routing(600, windows=False), Run(seed=0, threads=1)
    run.stop("callback")
    solution = plan(problem, run=run)
    assert sorted(solution[solution >= 0]) == list(range(1, 601))


@pytest.mark.parametrize("wrong", [{"epochs": 0}, {"rate": 2.5}, {"pull": -1}])
def test_settings_are_checked(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        FleetRingSettings(**wrong)
