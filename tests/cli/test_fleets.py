import json
from pathlib import Path

import openpyxl
import pytest

from nnopt.cli import main

# No van holds three stops, so the best plan goes out and back along each axis: 2 x 40 + 2 x 20 km.
STOPS = [
    ["Name", "x (km)", "y (km)", "Demand", "Earliest", "Latest", "Service"],
    ["Depot", 0, 0, None, "8:00", None, None],
    ["A", 30, 0, 20, "9:30", "10:00", 15],
    ["B", 40, 0, 20, "10:00", "2:15 PM", 15],
    ["C", 0, 10, 15, None, "8:10", 5],
    ["D", 0, 20, 15, None, None, 5],
]
FLEET = "stops.xlsx --capacity 40 --speed 60"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in a folder with stops.xlsx. Returns its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    for row in STOPS:
        book.active.append(row)
    book.save("stops.xlsx")

    def run(line):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        return ending.value.code, *capsys.readouterr()

    return run


def test_one_command_plans_saves_and_draws(run):
    status, out, err = run(f"solve {FLEET} --vehicles 3 -o plan.xlsx -o plan.html --plot plan.png")
    assert (status, "warning" in err) == (0, False)
    assert "feasible, cost 120\n" in out
    assert "Depot 09:05 > A 09:35 > B 10:00 > Depot 10:55" in out
    assert "2 80 40 of 40 09:05 10:55 1 h 50 min" in " ".join(out.split())
    assert len(openpyxl.load_workbook("plan.xlsx").sheetnames) == 2
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")

    status, out, _ = run(f"evaluate {FLEET} plan.xlsx --json")
    answer = json.loads(out)
    assert (status, answer["objective"], answer["unserved"]) == (0, 120, [])
    north = next(route for route in answer["routes"] if route["stops"] == ["C", "D"])
    assert (north["distance"], north["load"], north["start"], north["end"]) == (40, [30], 480, 530)
    assert [(v["arrival_clock"], *v["load"]) for v in north["visits"][1:3]] == [
        ("08:10", 15),
        ("08:25", 0),
    ]
    assert "feasible, cost 120" in run(f"solve {FLEET} --initial plan.xlsx")[1]


def test_evaluate_names_the_van_the_stop_and_the_clock_time(run):
    Path("plan.csv").write_text("vehicle,Name\n1,A\n1,B\n2,D\n2,C\n")
    status, out, _ = run(f"evaluate {FLEET} plan.csv")
    assert status == 1
    assert "vehicle 2 reaches 'C' at 08:35 (25 min after 08:10)" in out


def test_a_fleet_that_is_too_small_shows_what_it_can_do(run):
    status, out, err = run(f"solve {FLEET} --vehicles 1 -o plan.csv --plot plan.png")
    assert (status, Path("plan.csv").exists(), Path("plan.png").exists()) == (1, False, True)
    assert "--partial" in err
    assert "the fleet is too small: it holds 40 of 70" in out
    assert "partial plan, for 2 of 4 stops" in out
    assert "left out: A, B\n" in out
    assert "> C 08:10 > D 08:25 >" in out
    status, out, _ = run(f"solve {FLEET} --vehicles 1 -o plan.csv --partial --json")
    assert (status, json.loads(out)["unserved"]) == (1, ["A", "B"])
    assert Path("plan.csv").read_text().count("left out") == 2


@pytest.mark.parametrize(
    ("more", "cost"), [("--open", 60), ("--objective longest", 80), ("--start Depot", 120)]
)
def test_ends_and_objective(run, more, cost):
    assert json.loads(run(f"solve {FLEET} {more} --json")[1])["objective"] == cost


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FLEET} --start A --depot B", "two different stops"),
        (f"{FLEET} --vehicles 0", "vehicles must be a whole number"),
        (f"{FLEET} --vehicles 2.5", "vehicles must be a whole number"),
        (f"{FLEET} --objective fair", '"total" or "longest"'),
        (f"{FLEET} -o plan.tour", "is for tours"),
        (f"{FLEET} -o plan.gpx", "latitude and longitude"),
        (f"{FLEET} --plot plan.gif", "a tour's ring"),
        ("stops.xlsx --vehicles 3 --capacity 40", "--speed"),
        ("a.vrp --shift 8:00", "'shift' does not apply"),
        ("a.vrp --vehicles 2 --open", "does not apply"),
    ],
)
def test_refusals(run, line, message):
    Path("a.vrp").write_text("DIMENSION: 1\n")
    status, _, err = run(f"solve {line}")
    assert (status, message in err) == (2, True), err


def test_options_replace_a_benchmark_files_fleet(run):
    Path("a.vrp").write_text(
        "TYPE: CVRP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nCAPACITY: 1\nNODE_COORD_SECTION\n"
        "1 0 0\n2 3 0\n3 3 4\nDEMAND_SECTION\n1 0\n2 1\n3 1\nDEPOT_SECTION\n1\n-1\nEOF\n"
    )
    assert "feasible, cost 16" in run("solve a.vrp -o plan.csv")[1]
    assert "feasible, cost 16" in run("evaluate a.vrp plan.csv")[1]
    assert "feasible, cost 12" in run("solve a.vrp --vehicles 1 --capacity 2")[1]


def test_the_template_solves_as_it_is_and_replaces_no_file(run):
    assert run("template day.xlsx")[0] == 0
    status, out, err = run("solve day.xlsx -o plan.xlsx")
    assert (status, "carried along" in out, "warning" in err) == (0, False, False)
    assert "day: 8 stops, 4 vehicles" in out
    assert run("evaluate day.xlsx plan.xlsx")[0] == 0
    assert "ending anywhere" in run("solve day.xlsx --open")[1]
    before = Path("stops.xlsx").read_bytes()
    assert [run(f"template {name}")[0] for name in ("stops.xlsx", "day.csv")] == [2, 2]
    assert Path("stops.xlsx").read_bytes() == before


def test_the_answers_to_several_questions_add_up(run):
    Path("s.csv").write_text("name,x,y,kg,Zone,Skills\nA,3,0,1,1,gas\nB,3,4,1,2,\n")
    Path("v.csv").write_text("van,capacity,Age,Range\nAl,5,3,100\n")
    Path("d.csv").write_text("name,x,y\nStore,0,0\n")
    line = (
        "solve s.csv --vehicles v.csv --depot d.csv --ignore-columns Zone --ignore-columns Skills"
    )
    line += " --vehicle-columns Age=none --vehicle-columns Range=none"
    assert "feasible, cost 12" in run(line)[1]
    assert run(f"{line} -o d.csv")[0] == 2


def test_an_impossible_order_is_left_out_with_its_reason(run):
    line = f"{FLEET} --shift 8:30-18:00"
    assert "--partial" in run(f"solve {line}")[2]
    status, out, _ = run(f"solve {line} --partial -o plan.csv")
    assert (status, "closes at 08:10" in out) == (1, True)
    assert "closes at 08:10" in run(f"evaluate {line} --partial plan.csv")[1]


def test_partial_holds_for_benchmark_files_and_changes_no_other_problem(run):
    Path("a.vrp").write_text(
        "TYPE: CVRP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nCAPACITY: 1\nNODE_COORD_SECTION\n"
        "1 0 0\n2 3 0\n3 3 4\nDEMAND_SECTION\n1 0\n2 1\n3 2\nDEPOT_SECTION\n1\n-1\nEOF\n"
    )
    assert "--partial" in run("solve a.vrp")[2]
    assert json.loads(run("solve a.vrp --partial --json")[1])["unserved"] == [3]
    assert run("solve multiflop:4:2 --partial")[0] == 0
