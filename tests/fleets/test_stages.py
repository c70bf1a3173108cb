"""The stages of a fleet's networks are what they say."""

from itertools import combinations, permutations

import numpy as np
import pytest

import nnopt
from nnopt import AutoRoutes, InputError, Model, Routing, Vehicle
from nnopt.fleets import stages as fleet_networks
from nnopt.fleets.search.pool import RoutePool
from nnopt.geometry.space import Space
from nnopt.jobs.job import Job
from nnopt.learners.mlp import MLP
from nnopt.runtime.run import Run
from nnopt.training.routing_instances import generate_routing

PROBLEM = generate_routing(60, windows=False, seed=3)
POINTS = 100 * np.random.default_rng(0).random((61, 2))


def solve(method, problem=PROBLEM, **options):
    return nnopt.solve(problem, method, **{"seed": 0, "threads": 1, "effort": 0.2} | options)


def names(result):
    return [stage.name for stage in result.stages]


def test_the_rings_alone_are_one_network_stage_and_a_polish_is_classical():
    alone, polished = solve("ring"), solve("ring", polish=True)
    assert [(stage.name, stage.kind) for stage in alone.stages] == [("ring", "network")]
    assert names(polished) == ["ring", "repair", "search"]
    assert polished.objective < alone.objective < 1.25 * polished.objective


def test_what_the_rings_do_not_feel_is_mended_in_a_stage_of_its_own():
    problem = Routing.from_points(POINTS[:21], precedences=[(i, i + 10) for i in range(1, 11)])
    result = solve("ring", problem)
    assert [(s.name, s.feasible) for s in result.stages] == [("ring", False), ("repair", True)]


@pytest.mark.parametrize("method", ["auto", "ring"])
def test_rings_among_other_points_give_another_plan(method, monkeypatch):
    before = solve(method).stages[0]
    monkeypatch.setattr("nnopt.fleets.encoders.rings.space_of", lambda metric: Space(POINTS))
    assert solve(method).stages[0].objective > 1.5 * before.objective


def test_a_saved_scorer_of_neighbours_opens_and_changes_nothing(tmp_path):
    Model({"route-mlp": MLP.random((20, 24, 1), seed=0)}).save(tmp_path / "model.json")
    old = Model.load(tmp_path / "model.json")
    assert old["route-mlp"].sizes == (20, 24, 1)
    with pytest.warns(FutureWarning, match="no edge scorer"):
        settings = AutoRoutes(neighbours="mlp")
    with_old = solve(settings, model=old, effort=0.02)
    assert with_old.solution.tolist() == solve("auto", effort=0.02).solution.tolist()


def test_every_network_can_be_switched_off_or_on():
    assert {s.kind for s in solve(AutoRoutes("savings", "nearest", False)).stages} == {"classical"}
    assert names(solve(AutoRoutes(recombine=True))) == ["ring", "repair", "search", "hopfield"]
    with pytest.raises(InputError, match="start must be one of 'ring'"):
        AutoRoutes("rings")


def recombined(problem, start):
    """Return the net's stage, given every route of up to three stops in its best order."""

    def cost(route):
        return problem.objective(problem.solution_of([route]))

    sets = [some for size in (1, 2, 3) for some in combinations(problem.stops, size)]
    routes = [min(permutations(some), key=cost) for some in sets]
    costs, starts = np.array(list(map(cost, routes))), np.cumsum([0, *map(len, routes)])
    pool = RoutePool(np.concatenate(routes), starts, costs, np.zeros(len(costs), int), costs)
    job = Job(problem, Run(seed=0, threads=1), initial=problem.solution_of(start))
    fleet_networks.recombine(job, pool, job.run.budget.share(most=3e7))
    return job.result("auto", "budget").stages[-1], dict(zip(sets, costs, strict=True))


def cheapest_partition(stops, costs, vehicles):
    if not stops or not vehicles:
        return np.inf if stops else 0
    return min(
        cost + cheapest_partition(stops - set(some), costs, vehicles - 1)
        for some, cost in costs.items()
        if some[0] == min(stops) and stops.issuperset(some)
    )


NINE = Routing.from_points(POINTS[:10], demands=1, vehicles=Vehicle(3, count=3))
START = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]


def test_the_net_finds_the_cheapest_partition():
    stage, costs = recombined(NINE, START)
    assert stage.feasible
    assert stage.objective == pytest.approx(cheapest_partition(set(range(1, 10)), costs, 3))


def test_other_biases_change_the_nets_answer(monkeypatch):
    best, encode = recombined(NINE, START)[0].objective, fleet_networks.encode_routes

    def changed(*arguments):
        encoding = encode(*arguments)
        encoding.network.bias *= -1
        return encoding

    monkeypatch.setattr(fleet_networks, "encode_routes", changed)
    assert recombined(NINE, START)[0].objective > 1.2 * best
