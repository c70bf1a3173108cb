"""The net that recombines routes, against the evaluator on every one of its states."""

from itertools import product

import numpy as np
import pytest

import nnopt
from nnopt import Routing, Vehicle
from nnopt.fleets.encoders.recombination import encode_routes

POINTS = [(0, 0), (10, 0), (10, 2), (-10, 0), (-10, 2), (0, 30)]
ROUTES = [[1, 2], [3, 4], [1, 2], [3, 4], [5], [2, 5], [1]]
KINDS = [0, 0, 1, 1, 1, 1, 1]
PROBLEM = Routing.from_points(
    POINTS,
    vehicles=[Vehicle(), Vehicle(fixed_cost=3, count=None)],
    prizes=[None, None, None, None, None, 25],
)
INCUMBENT = PROBLEM.solution_of([[1, 3], [2, 4]], types=[0, 1])


def encoding():
    lengths = [
        np.linalg.norm(np.diff(np.take(POINTS, [0, *route, 0], axis=0), axis=0), axis=1).sum()
        for route in ROUTES
    ]
    costs, starts = lengths + 3 * np.array(KINDS), np.cumsum([0, *map(len, ROUTES)])
    return encode_routes(PROBLEM, INCUMBENT, np.concatenate(ROUTES), starts, costs, np.array(KINDS))


def test_a_state_keeps_the_groups_just_if_its_routes_are_a_plan_and_costs_as_much():
    encoded, plans = encoding(), 0
    routes, kinds = [[1, 3], [2, 4], *ROUTES], np.array([0, 1, *KINDS])
    for state in map(np.array, product((0, 1), repeat=len(routes))):
        visits = [stop for on, route in zip(state, routes, strict=True) for stop in route * on]
        valid = sorted(visits) in ([1, 2, 3, 4], [1, 2, 3, 4, 5]) and state @ (kinds == 0) <= 1
        solution = encoded.read_out(state)
        assert (solution is not None) == valid
        if valid:
            checked, plans = nnopt.evaluate(PROBLEM, solution), plans + 1
            assert checked.feasible
            assert encoded.objective_of(encoded.network.cost(state)) == pytest.approx(
                checked.objective
            )
    assert plans == 10


def test_the_warm_start_is_the_incumbent():
    encoded = encoding()
    assert encoded.decode(encoded.write_in(INCUMBENT)).tolist() == INCUMBENT.tolist()
