"""The stages of a fleet's networks are what they say."""

from collections import namedtuple

import numpy as np
import pytest

import nnopt
from nnopt import AutoRoutes, InputError, Model, Routing
from nnopt.geometry.space import Space
from nnopt.learners.mlp import MLP
from nnopt.training.routing_instances import generate_routing

PROBLEM = generate_routing(60, windows=False, seed=3)
POINTS = 100 * np.random.default_rng(0).random((61, 2))


def solve(method, problem=PROBLEM, **options):
    return nnopt.solve(problem, method, **{"seed": 0, "threads": 1, "effort": 0.2} | options)


def names(result):
    return [stage.name for stage in result.stages]


def test_only_the_rings_are_a_network_stage():
    alone, polished = solve("ring"), solve("ring", polish=True)
    assert [(stage.name, stage.kind) for stage in alone.stages] == [
        ("ring", "network"),
        ("relocation", "classical"),
    ]
    assert names(polished) == ["ring", "relocation", "repair", "search"]
    assert polished.objective < alone.objective < 1.25 * polished.objective


def test_what_the_rings_do_not_feel_is_mended_in_a_stage_of_its_own():
    problem = Routing.from_points(POINTS[:21], precedences=[(i, i + 10) for i in range(1, 11)])
    result = solve("ring", problem)
    assert names(result) == ["ring", "relocation", "repair"]
    assert [stage.feasible for stage in result.stages] == [False, False, True]


def test_times_are_left_to_a_short_search_unless_no_polish_is_wanted():
    problem = generate_routing(60, windows=True, seed=3)
    usual, bare = solve("ring", problem), solve("ring", problem, polish=False)
    assert names(usual) == [*names(bare), "search"] == ["ring", "relocation", "repair", "search"]
    assert bare.feasible
    assert usual.objective < bare.objective


def test_a_rule_that_the_exact_stage_does_not_know_is_left_to_the_search():
    problem = Routing.from_points(POINTS[:6])
    assert solve("auto", problem).stop_reason == "optimal"
    fleet = namedtuple("Fleet", [*problem.fleet._fields, "breaks"])
    for breaks, last in (None, "exact"), (np.ones(1), "search"):
        problem.fleet = fleet(*problem.fleet[: len(fleet._fields) - 1], breaks)
        result = solve("auto", problem)
        assert (names(result)[-1], result.stop_reason == "optimal") == (last, breaks is None)


@pytest.mark.parametrize("method", ["auto", "ring"])
def test_rings_among_other_points_give_another_plan(method, monkeypatch):
    before = solve(method).stages[0]
    monkeypatch.setattr("nnopt.fleets.encoders.rings.space_of", lambda metric: Space(POINTS))
    assert solve(method).stages[0].objective > 1.5 * before.objective


def test_a_saved_scorer_of_neighbours_opens_and_changes_nothing(tmp_path):
    Model({"route-mlp": MLP.random((20, 24, 1), seed=0)}).save(tmp_path / "model.json")
    old = Model.load(tmp_path / "model.json")
    assert old["route-mlp"].sizes == (20, 24, 1)
    with_old = solve("auto", model=old, effort=0.02)
    assert with_old.solution.tolist() == solve("auto", effort=0.02).solution.tolist()


def test_every_network_can_be_switched_off_or_on():
    assert {s.kind for s in solve(AutoRoutes("savings")).stages} == {"classical"}
    assert names(solve(AutoRoutes(recombine=True)))[-2:] == ["search", "recombination"]
    with pytest.raises(InputError, match="start must be one of 'ring'"):
        AutoRoutes("rings")
    with pytest.raises(TypeError, match="positional"):
        AutoRoutes("savings", "nearest", False)
