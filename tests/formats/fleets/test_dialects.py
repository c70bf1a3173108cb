"""Benchmark files as PyVRP, LKH-3 and Cordeau write them. The lengths are worked out by hand."""

import csv
import math

import pytest

from nnopt import InputError, evaluate, read, read_solution

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# The legs round 1, 2, 3 are 1.41, 2.24 and 3.
POINTS = "DIMENSION: 3\nNODE_COORD_SECTION\n1 0 0\n2 1 1\n3 3 0\n"
EXACT, CUT, ROUNDED = math.sqrt(2) + math.sqrt(5) + 3, 6.6, 6
WINDOWS = "TIME_WINDOW_SECTION\n1 0 99\n2 0 99\n3 0 99\n"
CORDEAU = """2 1 3 2
0 10
9 5
 1 0 3 0 6 1 2 1 2
 2 4 3 0 4 1 2 1 2
 3 10 4 1 5 1 2 1 2
 4 0 0 0 0 0 0
 5 10 0 0 0 0 0
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="instance"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def faults(problem, plan):
    return [violation.name for violation in evaluate(problem, plan).violations]


def test_each_published_set_has_its_best_value_or_is_refused_for_its_rule(data):
    refusals = {
        "HFVRP": "VEHICLES_UNIT_DISTANCE_COST is not supported",
        "SDVRPTW": "each vehicle may serve only some stops, is not supported",
        "MTVRPTWR": "vehicles reload",
        "VRPB": "picks up only after all its deliveries",
        "GVRP": "one stop of each group",
    }
    with (data / "optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("variants/")]
    assert {row["kind"] for row in rows} == {*refusals, "MDVRPTW", "PCVRPTW"}
    for row in rows:
        path = data / row["file"]
        if row["kind"] in refusals:
            with pytest.raises(InputError, match=refusals[row["kind"]]):
                read(path)
            continue
        problem = read(path)
        checked = evaluate(problem, read_solution(problem, path.with_suffix(".sol")))
        assert checked.feasible
        assert checked.objective == pytest.approx(float(row["best"]), abs=0.01)


@pytest.mark.parametrize(
    ("kind", "section", "length", "stated"),
    [
        ("MDVRPTW", "VEHICLES_DEPOT_SECTION\n1 1\n", EXACT, 1414 + 2236 + 3000),
        ("PCVRPTW", "PRIZE_SECTION\n1 0\n2 9\n3 9\n", CUT, 66),
        ("VRPTW", "VEHICLES_DEPOT_SECTION\n1 1\n", ROUNDED, 6),
        ("MDVRPTW", "", ROUNDED, 6),
    ],
)
def test_pyvrps_sets_have_rules_of_their_own(saved, kind, section, length, stated):
    path = saved(f"TYPE: {kind}\nEDGE_WEIGHT_TYPE: EUC_2D\n{POINTS}{WINDOWS}{section}")
    problem = read(path)
    plan = read_solution(problem, saved(f"Route #1: 1 2\nCost: {stated}\n", "p.sol"))
    assert evaluate(problem, plan).objective == pytest.approx(length)
    assert ("PyVRP" in problem.reading) == (length != ROUNDED)
    assert evaluate(read(path, metric="EUC_2D"), plan).objective == ROUNDED
    with pytest.warns(UserWarning, match=f"{stated + 3} differs"):
        read_solution(problem, saved(f"Route #1: 1 2\nCost: {stated + 3}\n", "p.sol"))


@pytest.mark.parametrize(("kind", "sections"), [("TSP", ""), ("CVRPTW", WINDOWS)])
@pytest.mark.parametrize(
    ("rule", "scale", "length"),
    [
        ("EXACT_2D", "", EXACT),
        ("EXACT_2D", "SCALE : 1000\n", EXACT),
        ("FLOOR_2D", "SCALE:10\n", CUT),
    ],
)
def test_lkhs_rules_keep_the_files_units(saved, kind, sections, rule, scale, length):
    problem = read(saved(f"TYPE: {kind}\n{scale}EDGE_WEIGHT_TYPE: {rule}\n{POINTS}{sections}"))
    assert evaluate(problem, [0, 1, 2]).objective == pytest.approx(length)


def test_lkhs_tour_states_its_length_in_thousandths(saved):
    problem = read(saved(f"EDGE_WEIGHT_TYPE: EXACT_2D\n{POINTS}"))
    tour = saved("COMMENT : Length = 6650\nTOUR_SECTION\n1 2 3 -1\n", "t.tour")
    assert read_solution(problem, tour).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ("EDGE_WEIGHT_TYPE: FLOOR_2D", "FLOOR_2D, LKH's distances rounded down, is not supported"),
        ("SCALE: 100\nEDGE_WEIGHT_TYPE: FLOOR_2D", "LKH rounds to 1/100, is not supported"),
        ("SCALE: 100\nEDGE_WEIGHT_TYPE: EUC_2D", "LKH rounds to 1/100, is not supported"),
    ],
)
def test_other_roundings_are_refused_with_an_option_that_works(saved, head, cause):
    path = saved(f"{head}\n{POINTS}")
    with pytest.raises(InputError, match=f"line 1: .*{cause}.*--metric euclidean"):
        read(path)
    assert evaluate(read(path, metric="euclidean"), range(3)).objective == pytest.approx(EXACT)


def test_a_scale_that_rounds_nothing_leaves_a_matrix_as_it_is(saved):
    text = "DIMENSION: 3\nSCALE: 100\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
    text += "EDGE_WEIGHT_SECTION\n1.13 2 3"
    assert evaluate(read(saved(text)), range(3)).objective == pytest.approx(6.13)
    with pytest.raises(InputError, match="line 2: 'SCALE' 100, by which LKH rounds this matrix"):
        read(saved(text + ".001"))


@pytest.mark.parametrize("kind", ["VRPSPD", "VRPSPDTW", "VRPMPD"])
def test_lkhs_pickups_and_deliveries_are_amounts(saved, kind):
    head = f"TYPE: {kind}\nCAPACITY: 10\nDISTANCE: 0\nEDGE_WEIGHT_TYPE: EXACT_2D\n{POINTS}"
    section = "PICKUP_AND_DELIVERY_SECTION\n1 0 0 99 0 0 0\n2 77 20 99 2 9 1\n3 0 0 99 0 0 8\n"
    problem = read(saved(head + section))
    (day,) = problem.schedule([[2, 1]])
    assert (day.load.ravel().tolist(), day.start[2]) == ([9, 1, 9, 9], 20)
    assert (faults(problem, [[2, 1]]), faults(problem, [[1, 2]])) == ([], ["capacity"])
    with pytest.raises(InputError, match="no PICKUP_AND_DELIVERY_SECTION; is the file cut off"):
        read(saved(head))


@pytest.mark.parametrize("name", ["p01", "p01.txt", "p01.dat"])
def test_cordeaus_depots_have_limits_of_their_own(saved, name):
    problem = read(saved(CORDEAU.replace("\n", "\r\n"), name))
    checked = evaluate(problem, {"vehicle 1": [1, 2], "vehicle 2": [3]})
    assert (checked.objective, checked.feasible) == (3 + 4 + 5 + 2 * 4, True)
    slower = read(saved(CORDEAU.replace("10 4 1", "10 4 2")), vehicles=2)
    assert faults(slower, [[2, 3], [], [4]]) == ["duration"]
    assert faults(read(saved(CORDEAU), capacity=9), [[2, 3], [4]]) == ["capacity"]


@pytest.mark.parametrize(
    "text",
    [
        "4 1 2 1\n0 9\n0 0 0 0 0 0 0 0 99\n1 0 3 2 1 1 1 1 7 8\n2 4 3 0 1 1 1 1 0 99\n",
        "6 1 2 1\n0 9\n1 0 3 2 1 1 1 1 7 8\n2 4 3 0 1 1 1 1 0 99\n3 0 0 0 0 0 0 0 99\n",
    ],
)
def test_cordeaus_windows_end_the_rows(saved, text):
    problem = read(saved(text))
    assert problem.schedule([[1, 2]])[0].start[1:3].tolist() == [7, 13]
    assert faults(problem, [[2, 1]]) == ["time window"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2 1 3 2", "1 1 3 2", r"type 1 \(PVRP\), in which customers are visited on several days"),
        ("2 1 3 2", "7 1 3 2", r"type 7 \(SDVRPTW\), in which each vehicle may serve only some"),
        ("2 1 3 2", "8 1 3 4 2", "several days"),
        ("2 1 3 2", "6 1 3 2", "line 7: expected 9 numbers, found 7"),
        ("6 1 2 1 2", "6 1 1 2", "line 4: a customer that only some of the depots may serve"),
        ("6 1 2 1 2", "6 2 2 1 2", "line 4: a customer with 2 visits"),
        (" 5 10 0 0 0 0 0\n", "", "take 8 lines in Cordeau's format, not 7"),
    ],
)
def test_what_cordeaus_files_ask_beyond_that_is_refused(saved, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(CORDEAU.replace(old, new)))


@pytest.mark.parametrize("rule", ["FLOOR_2D", "EUC_2D"])
def test_a_question_about_the_rule_hides_no_other(saved, rule):
    points = "DIMENSION: 3\nNODE_COORD_SECTION\n1 0 0\n2 0.1 0.1\n3 0.3 0\n"
    text = f"TYPE: CVRP\nEDGE_WEIGHT_TYPE: {rule}\n{points}DEMAND_SECTION\n1 0\n2 1\n3 1\n"
    with pytest.raises(InputError, match=r"--metric euclidean.*CAPACITY is missing"):
        read(saved(text))
