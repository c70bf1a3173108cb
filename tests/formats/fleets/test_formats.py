import json

import numpy as np
import pytest

import nnopt
from nnopt import InputError, Routing, Vehicle, evaluate, read, read_solution, write_solution

HEAD = """NAME : line
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
"""
BODY = """NODE_COORD_SECTION
1 0 0
2 10 0
3 20 0
4 21 1
DEMAND_SECTION
1 0
3 2
2 1
4 3
DEPOT_SECTION
1
-1
"""
VRP = HEAD + "CAPACITY : 5\n" + BODY
SOLOMON = """tiny

VEHICLE
NUMBER     CAPACITY
  2         5

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0         0          0          0       100          0
    1      1         1          3          5         9          2
    2      1         2          2          0         8          1
"""
SOP = """TYPE: SOP
DIMENSION: 4
EDGE_WEIGHT_TYPE: EXPLICIT
EDGE_WEIGHT_FORMAT: FULL_MATRIX
EDGE_WEIGHT_SECTION
4
 0  1  5 1000000
-1  0 -1  7
-1  6  0  1
-1 -1 -1  0
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="p.vrp"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def faults(problem, plan):
    return [violation.name for violation in evaluate(problem, plan).violations]


def test_every_published_plan_has_its_stated_cost(data):
    paths = sorted([*data.glob("cvrp/*.sol"), *data.glob("vrptw/*.sol")])
    assert len(paths) == 46
    for path in paths:
        problem = nnopt.instance(path.stem)
        checked = evaluate(problem, read_solution(problem, path))
        assert checked.objective == float(path.read_text().split()[-1])
        assert checked.gap_percent == 0


def test_a_file_keeps_its_own_rule_and_the_warning_names_the_other(data):
    problem = read(data / "vrptw/C101.txt")
    with pytest.warns(UserWarning, match="828.93.*metric='truncated'"):
        plan = read_solution(problem, data / "vrptw/C101.sol")
    assert evaluate(problem, plan).gap_percent is None


def test_the_other_public_fleets_are_read(data):
    problems = {path.stem: read(path) for path in data.glob("cvrp/tsplib/*")}
    assert len(problems["gil262"].depots) == 13
    assert evaluate(problems["eil7"], [[1, 2, 3], [4, 5, 6]]).objective == 114  # as it states
    (one_way,) = map(read, data.glob("vrptw/ORTEC*"))
    assert (len(one_way.stops), one_way.places.symmetric, one_way.timed) == (258, False, True)


def test_options_replace_what_a_file_states(saved):
    assert evaluate(read(saved(VRP)), [[1], [2, 3]]).objective == 62
    assert faults(read(saved(VRP)), [[1, 2, 3]]) == ["capacity"]
    assert faults(read(saved(VRP), capacity=6), [[1, 2, 3]]) == []
    assert faults(read(saved(VRP), vehicles=1), [[1], [2, 3]]) == ["too many routes"]
    longest = read(saved(VRP), objective="longest", metric="euclidean")
    assert evaluate(longest, [[1], [2, 3]]).objective == pytest.approx(20 + 2**0.5 + 442**0.5)
    tour = (HEAD + BODY.split("DEMAND")[0]).replace("CVRP", "TSP")
    assert evaluate(read(saved(tour, "p.tsp"), vehicles=2), [[1], [2, 3]]).objective == 62


@pytest.mark.parametrize(
    ("text", "plan", "cost", "broken"),
    [
        (VRP.replace("CVRP", "OVRP"), [[1], [2, 3]], 31, []),
        ("DISTANCE : 43\nSERVICE_TIME : 1\n" + VRP, [[1], [2, 3]], 62, ["duration"]),
        (
            VRP + "TIME_WINDOW_SECTION\n1 0 99\n2 0 15\n3 0 99\n4 0 99",
            [[2, 1], [3]],
            82,
            ["time window"],
        ),
        (VRP + "PRIZE_SECTION\n1 0\n2 0\n3 4\n4 9", [[]], 13, ["unserved stop"]),
        (VRP + "BACKHAUL_SECTION\n1 0\n2 4\n3 0\n4 0", [[1, 2], [3]], 82, ["capacity"]),
        (
            HEAD + BODY + "CAPACITY_SECTION\n1 1\n2 5\nVEHICLES_FIXED_COST_SECTION\n1 7\n2 100",
            [[1], [2, 3]],
            169,
            [],
        ),
        (HEAD + BODY + "CAPACITY_SECTION\n1 1\n2 5", [[2, 3], [1]], 62, ["capacity"]),
        (
            VRP.replace("4 3\nDEPOT_SECTION\n1", "4 0\nDEPOT_SECTION\n1\n4")
            + "VEHICLES_DEPOT_SECTION\n1 4\n2 1",
            [[2], [1]],
            22,
            [],
        ),
    ],
)
def test_further_keywords_are_honoured(saved, text, plan, cost, broken):
    problem = read(saved(text))
    assert (evaluate(problem, plan).objective, faults(problem, plan)) == (cost, broken)


def test_pickups_and_deliveries_are_paired(saved):
    requests = "1 0 0 99 0 0 0\n2 -5 0 99 1 3 0\n3 5 0 99 1 0 2\n4 0 0 99 0 0 0\n"
    text = VRP.replace("CVRP", "PDPTW").split("DEMAND")[0] + "PICKUP_AND_DELIVERY_SECTION\n"
    problem = read(saved(text + requests))
    assert problem.schedule([2, 3, 1])[0].load.ravel().tolist() == [0, 5, 5, 0, 0]
    assert faults(problem, [1, 2, 3]) == ["precedence"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VRP + "RELEASE_TIME_SECTION\n1 0\n2 5\n3 0\n4 0", "RELEASE_TIME is not supported"),
        (
            VRP + "VEHICLES_ALLOWED_CLIENTS_SECTION\n1 2",
            "'VEHICLES_ALLOWED_CLIENTS_SECTION' is not",
        ),
        ("VEHICLES_MAX_RELOADS : 2\n" + VRP, "line 1: the keyword 'VEHICLES_MAX_RELOADS'"),
        ("VEHICLES_UNIT_DISTANCE_COST : 2\n" + VRP, "VEHICLES_UNIT_DISTANCE_COST is not"),
        ("VEHICLES_MAX_DISTANCE : 90\nSERVICE_TIME : 1\n" + VRP, "VEHICLES_MAX_DISTANCE is not"),
        (VRP.replace("CVRP", "VRPB"), "TYPE 'VRPB', in which a route picks up only after"),
        (VRP.replace(": 5", ": 5 000"), "line 5: CAPACITY must be one number, not '5 000'"),
        (VRP.replace(": 5", ": 2"), "no vehicle can serve stop 4"),
        (VRP.replace("3 2\n", "2 2\n"), "line 14: 2 occurs twice"),
        (VRP.replace("3 2\n", ""), "DEMAND_SECTION needs 4 rows, not 3"),
        (VRP.replace("1\n-1", "0\n-1"), "DEPOT_SECTION must list"),
        (VRP.split("DEMAND")[0], "no DEMAND_SECTION; is the file cut off"),
        (VRP.replace("CVRP", "VRPTW"), "no TIME_WINDOW_SECTION; is the file cut off"),
        (HEAD + BODY, "CAPACITY is missing"),
        (SOP.replace("-1  6", "-1 -1"), "the precedences form a cycle"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(text))


def test_a_depot_with_a_demand_is_refused(saved):
    with pytest.raises(InputError, match="node 3 is taken as a depot, but has a demand"):
        read(saved(VRP.replace("1\n-1", "3\n-1")))


def test_solomons_format_is_told_by_its_headings(saved):
    problem = read(saved(SOLOMON, "tiny.txt"))
    assert evaluate(problem, [[1, 2]]).objective == pytest.approx(2**0.5 + 1 + 5**0.5)
    assert evaluate(read(saved(SOLOMON, "t.txt"), metric="truncated"), [[1, 2]]).objective == 4.6
    assert problem.schedule([[1, 2]])[0].start[1:3].tolist() == [5, 8]
    with pytest.raises(InputError, match="line 12: expected 7 numbers, found 6"):
        read(saved(SOLOMON.rstrip()[:-1], "cut.txt"))


@pytest.mark.parametrize(("gap", "end"), [("\t", "\n"), ("  ", " \r\n")])
def test_li_and_lims_format_pairs_its_tasks(saved, gap, end):
    lines = ["2 5 1", "0 0 0 0 0 99 0 0 0", "1 3 4 -5 0 99 1 2 0", "2 3 0 5 7 99 1 0 1", ""]
    text = end.join(lines).replace(" ", gap)
    problem = read(saved(text, "lc1.txt"))
    (day,) = problem.schedule([[2, 1]])
    assert (day.load.ravel().tolist(), day.start[1:3].tolist()) == ([0, 5, 0, 0], [7, 12])
    assert evaluate(problem, [[2, 1]]).objective == 12
    assert "precedence" in faults(problem, [[1, 2]])
    with pytest.raises(InputError, match="tasks 2 and 1 must name each other"):
        read(saved(text[: text.rindex("\n2") + 1], "cut.txt"))
    with pytest.raises(InputError, match="line 1: the speed must be 1"):
        read(saved(text.replace("1", "2", 1), "fast.txt"))


def test_a_sequential_ordering_is_one_open_route(saved):
    problem = read(saved(SOP, "p.sop"))
    tour = saved("TYPE: TOUR\nTOUR_SECTION\n1 3 2 4\n-1\n", "p.tour")
    assert evaluate(problem, read_solution(problem, tour)).objective == 18
    assert "precedence" in faults(problem, [[1, 2]])
    with pytest.raises(InputError, match=r"\b15\b"):
        read(saved(SOP.removesuffix("0\n"), "cut.sop"))


@pytest.mark.parametrize("suffix", [".sol", ".json", ".txt"])
def test_a_plan_reads_back_with_its_vehicles(tmp_path, suffix):
    points = np.random.default_rng(0).random((5, 2))
    fleet = [Vehicle(count=2), Vehicle(fixed_cost=1, name="big")]
    problem = Routing.from_points(points, labels="dabce", vehicles=fleet)
    plan = problem.as_solution({"big": ["c", "a"], "vehicle 1": ["e", "b"]})
    write_solution(problem, plan, path := tmp_path / f"plan{suffix}")
    assert read_solution(problem, path).tolist() == plan.tolist()
    if suffix == ".sol":
        assert path.read_text().startswith("Route #1: 4 2\nRoute #2:\nRoute #3: 3 1\nCost ")


def test_an_old_plan_is_mended_by_name(saved):
    problem = Routing.from_points(np.eye(4), labels=["d", "new", "b", "a"])
    old = {"solution": [-1, 1, 2, 3], "labeled": {"vehicle 1": ["a", "gone", "b"]}}
    with pytest.warns(UserWarning, match="2 kept, 1 to be inserted"):
        plan = read_solution(problem, saved(json.dumps(old), "old.json"), mend=True)
    assert problem.labeled(plan) == {"vehicle 1": ["a", "b"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Route #1: 1 2 9\n", "no stop 9"),
        ("Route #1: 1 2\n3\n", "line 2: expected 'Route #1"),
        ("Route #1: 1 x\n", "line 1: 'x'"),
        ("nothing\n", "no routes"),
    ],
)
def test_a_bad_plan_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_solution(read(saved(VRP)), saved(text, "p.sol"))
