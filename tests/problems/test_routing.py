import copy
import math
import pickle
import random

import numpy as np
import pandas as pd
import pytest

from nnopt import TSP, InputError, Routing, Vehicle, evaluate, solve
from tests.routing_cases import VARIANTS, random_case, solvable_cases

LINE = [(0, 0), (10, 0), (20, 0), (30, 0)]
NAMES = ["depot", "a", "b", "c"]


def line(**fleet):
    return Routing.from_points(LINE, labels=NAMES, **fleet)


def faults(problem, plan):
    return list(map(str, evaluate(problem, plan).violations))


def random_routes(case, rng):
    routes = [[] for _ in case.vans]
    for stop in rng.sample(case.stops, len(case.stops)):
        if rng.random() < 0.8:
            rng.choice(routes).append(stop)
    return routes


@pytest.mark.parametrize("variants", [(variant,) for variant in VARIANTS] + [()], ids=str)
def test_the_evaluator_agrees_with_a_plain_simulation(variants):
    rng, sound = random.Random(0), 0
    for case, problem in solvable_cases(4 if variants else 80, *variants, stops=4):
        for _ in range(25):
            routes = random_routes(case, rng)
            used = [(van, route) for van, route in zip(case.vans, routes, strict=True) if route]
            lengths = [case.length(van, route) for van, route in used]
            checked = evaluate(problem, routes)
            broken = {violation.name for violation in checked.violations} - {"unserved stop"}
            assert bool(broken) == (math.inf in lengths)
            if checked.feasible:
                sound += 1
                cost = sum(lengths) if case.objective == "total" else max(lengths, default=0)
                cost += sum(van.fixed_cost for van, _ in used)
                cost += sum(case.prizes[stop] for stop in problem.unserved(routes))
                assert checked.objective == pytest.approx(cost * case.unit)
    assert sound or variants == ("precedence",)


def test_only_problems_without_a_full_plan_are_refused():
    refused = 0
    for seed in range(150):
        more = ("precedence", "max duration")[: seed % 3]
        case = random_case(seed, "windows", "one-way", "forbidden", "shifts", *more, stops=4)
        try:
            case.problem()
        except InputError:
            refused += 1
            assert case.optimum()[0] > 0
    assert refused > 5


def test_violations_say_which_van_which_stop_and_by_how_much():
    van = Vehicle(capacity=[5, 9], shift=(0, 60), max_duration=61, name="red")
    problem = line(
        vehicles=[van, Vehicle()],
        demands=[(0, 0), (1, 4), (1, 4), (1, 4)],
        time_windows={"a": (0, 12)},
        service_times=1,
        precedences=[("a", "b")],
    )
    assert faults(problem, [["c", "b", "a"]]) == [
        "precedence: red serves 'b' before 'a'",
        "capacity: red leaves 'depot' with 12 (3 over 9) in dimension 2",
        "time window: red reaches 'a' at 52 (40 after 12)",
        "shift: red ends at 63 (3 after 60)",
        "duration: red takes 63 (2 over 61)",
    ]
    assert faults(problem, [["a"], ["b", "depot", "c"], ["c"]]) == [
        "depot as a stop: 'depot'",
        "repeated stop: 'c' is served 2 times",
        "too many routes: vehicle 3 is not in the fleet of 2",
        "precedence: red serves 'a' but vehicle 2 serves 'b'",
    ]


def test_a_partial_plan_says_that_the_fleet_is_too_small_and_ranks_by_stops():
    problem = line(vehicles=1, capacity=2, demands=1)
    assert faults(problem, [["a", "b"]]) == [
        "unserved stop: 'c'; the fleet is too small: it holds 2 of 3"
    ]
    counts = [problem.fault_count(problem.as_solution(p)) for p in ([1, 2], [1], [], [1, 2, 3])]
    assert counts == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("fleet", "message"),
    [
        ({"demands": {"b": 7}, "capacity": 5}, "stop 'b' .its load of 7 is over the capacity of 5"),
        ({"precedences": [("a", "c", 7)], "capacity": 5}, "stop 'a' .its load of 7"),
        ({"time_windows": {"c": (0, 29)}}, "stop 'c' .it is reached at 30, but closes at 29"),
        ({"time_windows": {"depot": (0, 59)}}, "stop 'c' .its route ends at 60, but must by 59"),
        (
            {"time_windows": {"a": (50, 60), "b": (0, 55)}, "precedences": [("a", "b")]},
            "stop 'b' .it is reached at 60, but closes at 55",
        ),
        ({"vehicles": Vehicle(max_duration=25), "speed": 2}, "stop 'c' .its route takes 30"),
        ({"precedences": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle: '.' before '.' before"),
        ({"precedences": [("a", "depot")], "vehicles": Vehicle(end=None)}, "'depot' is a depot"),
        ({"precedences": [("a", "z")]}, "there is no stop 'z'"),
        ({"demands": [0, 1, -1, 0]}, "demand -1 of stop 'b' is not matched"),
        ({"demands": [1, 2, 3]}, "each of the 4 places, depots included"),
        ({"demands": 1, "capacity": [3, 4]}, "one number for each dimension"),
        ({"demands": [None, 1, math.nan, 1]}, "demand of stop 'b', nan, is missing"),
        ({"capacity": 3}, "needs demands"),
        ({"time_windows": {"a": (5, 4)}}, "'a' opens at 5, after it closes at 4"),
        ({"service_times": {"a": -1}}, "'a', -1, must not be negative"),
        ({"vehicles": 0}, "vehicles must be a whole number"),
        ({"vehicles": [Vehicle(name="x"), Vehicle(name="x")]}, "two vehicles are named 'x'"),
        ({"vehicles": Vehicle(shift=(9, 5))}, "may not begin before 9 nor after 5"),
        ({"objective": "fastest"}, '"total" or "longest"'),
        ({"durations": np.ones((3, 3))}, "durations"),
        ({"windows": [(0, 1)] * 4}, "no argument 'windows'"),
    ],
)
def test_bad_input_names_its_cause(fleet, message):
    with pytest.raises(InputError, match=message):
        line(**fleet)


def test_a_stop_that_only_a_detour_reaches_in_time_is_accepted():
    matrix = [[0, 1, 50], [1, 0, 1], [1, 1, 0]]
    problem = Routing.from_matrix(matrix, time_windows={2: (0, 2)})
    assert evaluate(problem, [[1, 2]]).feasible
    with pytest.raises(InputError, match="reached at 3, but closes at 2"):
        Routing.from_matrix(matrix, time_windows={2: (0, 2)}, service_times=1)


def test_an_optional_stop_may_be_beyond_the_fleet():
    problem = line(demands={"c": 9}, capacity=5, prizes={"c": 2.5})
    assert evaluate(problem, [["a", "b"]]).objective == 42.5


def test_signed_demands_are_a_shipment():
    signed = line(demands=[0, 4, 1, -4], precedences=[("a", "c")], capacity=5)
    (day,) = signed.schedule(["a", "b", "c"])
    assert day.load.ravel().tolist() == [1, 5, 4, 0, 0]


def test_a_van_leaves_as_late_as_helps():
    (day,) = line(time_windows={"a": (0, 50), "b": (100, 120)}, service_times=5).schedule([1, 2, 3])
    assert day.stop.tolist() == [0, 1, 2, 3, 0]
    assert day.arrival.tolist() == [40, 50, 65, 115, 150]
    assert day.wait.tolist() == [0, 0, 35, 0, 0]
    assert day.distance.tolist() == [0, 10, 20, 30, 60]


def test_rounding_at_a_limit_is_no_violation_but_a_unit_is():
    points = [(0, 0), (0.1, 0), (0.1, 0.2)]
    problem = Routing.from_points(
        points, "truncated", time_windows={2: (0, 0.3)}, demands=[0, 0.1, 0.2], capacity=0.3
    )
    assert evaluate(problem, [[1, 2]]).feasible
    late = line(time_windows={"a": (2e12, None), "b": (0, 2e12 + 9)})
    assert "(1 after" in faults(late, [["a", "b", "c"]])[0]


@pytest.mark.parametrize("labels", [None, NAMES, [3, 2, 1, 0], range(1, 5), LINE])
def test_every_form_of_a_plan_reads_back(labels):
    fleet = [Vehicle(count=2), Vehicle(fixed_cost=7, name="spare")]
    problem = pickle.loads(pickle.dumps(Routing.from_points(LINE, labels=labels, vehicles=fleet)))
    solution = problem.solution_of([[3, 1], [2]], types=[1, 0])
    assert solution.tolist() == [-1, 2, -3, 3, 1]
    arrays = [np.array(route, int) for route in ([0, 2, 0], [], [3, 1])]
    for form in solution.tolist(), problem.labeled(solution), problem.routes(solution), arrays:
        assert problem.as_solution(form).tolist() == solution.tolist()


def test_values_and_durations_are_joined_by_name():
    matrix = pd.DataFrame(TSP.from_points(LINE).distances(), NAMES, NAMES)
    times = (matrix**2).iloc[::-1, [2, 0, 1, 3]]
    problem = Routing.from_matrix(matrix, times, demands=pd.Series({"c": 3, "a": 1}))
    (day,) = problem.schedule(["c", "a", "b"])
    assert day.arrival.tolist() == [0, 900, 1300, 1400, 1800]
    assert day.load.ravel().tolist() == [4, 1, 0, 0, 0]


@pytest.mark.parametrize("given", ["points", "matrix", "durations"])
def test_a_copy_gives_the_same_plan(given):
    places = TSP.from_points(np.random.default_rng(0).random((40, 2)))
    places = places if given == "points" else TSP.from_matrix(places.distances())
    durations = places.distances() ** 2 if given == "durations" else None
    problem = Routing.from_places(places, durations, demands=1, capacity=9)
    twins = problem, pickle.loads(pickle.dumps(problem)), copy.deepcopy(problem)
    plans = {solve(twin, effort=0.1, seed=0, threads=1).solution.tobytes() for twin in twins}
    assert len(plans) == len({twin.fingerprint() for twin in twins}) == 1


def test_a_fingerprint_does_not_depend_on_the_blocks_that_are_hashed(monkeypatch):
    lengths = np.random.default_rng(0).random((9, 9))
    whole = Routing.from_matrix(lengths, symmetric=False).fingerprint()
    monkeypatch.setattr("nnopt.problems.routing.identity._HASHED_AT_ONCE", 4)
    assert Routing.from_matrix(lengths, symmetric=False).fingerprint() == whole
