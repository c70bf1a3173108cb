import csv
import datetime as dt
import json
from pathlib import Path

import gpxpy
import openpyxl
import pytest

import nnopt
from nnopt import InputError, Vehicle, read_solution, write_solution
from nnopt.plotting import plot_tour

# On the equator a degree is 111.195 km, which takes an hour at this speed.
STOPS = """\
Name,lat,lon,Parcels,Window,Service
Depot,0,1,,,
=A,0,2,4,10:00-11:00,15
<b>,0,3,6,,0:30
C,0,-1,5,,
D,0,4,,,
"""
OPTIONS = {"vehicles": 2, "capacity": 10, "speed": 111.195, "shift": "8:00-20:00"}
PLAN = [[1, 2], [3]]
SUFFIXES = ["csv", "tsv", "xlsx", "geojson", "gpx"]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text=STOPS, **options):
        Path("stops.csv").write_text(text)
        return nnopt.read("stops.csv", **OPTIONS | options)

    return load


def test_each_driver_has_a_sheet_with_arrivals_and_loads(load):
    write_solution(load(), PLAN, "plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    assert book.sheetnames == ["vehicle 1", "vehicle 2", "left out"]
    header, *rows = book["vehicle 1"].values
    assert header[:6] == ("visit", "Name", "arrival", "service_start", "departure", "load")
    assert [(row[0], row[1], row[2], row[5]) for row in rows] == [
        (0, "Depot", dt.time(9), 10),
        (1, "=A", dt.time(10), 6),
        (2, "<b>", dt.time(11, 15), 0),
        (3, "Depot", dt.time(13, 45), 0),
    ]
    assert book["vehicle 1"]["B3"].data_type == "s"
    assert rows[-1][-1] == pytest.approx(4 * 111.195, rel=1e-5)
    assert [row[1] for row in book["left out"].values] == ["Name", "D"]


def test_a_csv_file_names_the_vehicle_and_keeps_the_users_marks(load):
    text = STOPS.replace(",", ";").replace(";0;2;4;", ";0,0;2;3,5;")
    write_solution(load(text), PLAN, "plan.csv")
    rows = list(csv.DictReader(Path("plan.csv").read_text().splitlines(), delimiter=";"))
    assert [row["vehicle"][-1] for row in rows] == list("1111222t")
    assert (rows[0]["load"], rows[1]["Name"], rows[1]["departure"]) == ("9,5", "'=A", "10:15")


def test_maps_have_a_line_and_a_colour_for_each_vehicle(load):
    problem = load()
    for suffix in "geojson", "gpx", "html":
        write_solution(problem, PLAN, f"plan.{suffix}")
    lines = json.loads(Path("plan.geojson").read_text())["features"][:2]
    assert [[x for x, _ in line["geometry"]["coordinates"]] for line in lines] == [
        [1, 2, 3, 1],
        [1, -1, 1],
    ]
    colors = [line["properties"]["stroke"] for line in lines]
    document = gpxpy.parse(Path("plan.gpx").read_text())
    assert [(r.name, len(r.points)) for r in document.routes] == [
        ("vehicle 1", 4),
        ("vehicle 2", 3),
    ]
    assert [point.name for point in document.waypoints] == ["Depot", "=A", "<b>", "C", "D"]
    page = Path("plan.html").read_text()
    assert "<td>2</td><td>&lt;b&gt;</td><td>11:15</td>" in page
    assert "2 vehicles, 3 stops, 1 left out" in page
    axes = plot_tour(problem, PLAN)
    drawn = [line.get_color() for line in axes.lines if line.get_linestyle() == "-"]
    assert drawn == colors
    assert len(set(colors)) == 2
    assert all(f'"color": "{color}"' in page for color in colors)
    assert [text.get_text() for text in axes.get_legend().texts] == [
        "vehicle 1",
        "vehicle 2",
        "left out",
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("ends", [{}, {"closed": False}, {"end": "D"}])
def test_a_plan_is_read_back(load, suffix, ends):
    names = ["a/b: [x]?" + "y" * 40, "A/B: [x]?" + "y" * 40, "'=1'", "vehicle 1"]
    vehicles = [Vehicle(10 + number, name=name) for number, name in enumerate(names)]
    problem = load(vehicles=vehicles, **ends)
    for plan in [[], [2, 1], [], [3]], [[1], [2], [3]]:
        write_solution(problem, plan, f"plan.{suffix}")
        assert (
            read_solution(problem, f"plan.{suffix}").tolist() == problem.as_solution(plan).tolist()
        )


def test_a_plan_without_routes_can_be_saved_and_drawn(load):
    problem = load()
    for suffix in [*SUFFIXES, "html"]:
        write_solution(problem, [], f"plan.{suffix}")
    for suffix in SUFFIXES[:4]:
        assert problem.routes(read_solution(problem, f"plan.{suffix}")) == []
    assert len(plot_tour(problem, []).get_legend().texts) == 1


def test_a_plan_that_was_edited_by_hand(load):
    problem = load()
    write_solution(problem, PLAN, "plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    book["vehicle 1"].title = "Anna"
    book["vehicle 2"].insert_rows(3)
    book["vehicle 2"]["B3"] = "D"
    book.save("plan.xlsx")
    assert problem.routes(read_solution(problem, "plan.xlsx")) == [[1, 2], [4, 3]]
    with pytest.raises(InputError, match="no vehicle 'Anna'"):
        read_solution(load(vehicles=[Vehicle(10), Vehicle(11)]), "plan.xlsx")
    Path("plan.csv").write_text("Vehicle,Name\n2,C\n,D\n")
    with pytest.raises(InputError, match="line 3: the stop has no vehicle"):
        read_solution(problem, "plan.csv")


def test_yesterdays_plan_is_mended(load):
    write_solution(load(), [[1, 2], [3, 4]], "plan.xlsx")
    today = load(STOPS.replace("<b>", "New"))
    with pytest.raises(InputError, match="'<b>'"):
        read_solution(today, "plan.xlsx")
    with pytest.warns(UserWarning, match="3 kept, 1 to be inserted"):
        assert today.routes(read_solution(today, "plan.xlsx", mend=True)) == [[1], [3, 4]]
