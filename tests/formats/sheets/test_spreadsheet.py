import math

import pytest

from nnopt import InputError, evaluate
from nnopt.formats.reading import read

CLEAN = "name,x,y\nDepot,0,0\nZoë,1500.5,0\nC,1500.5,-2.25\n"
TIMES = ",Depot,Zoë,C\nDepot,0,1,\nZoë,8,0,2\nC,3.5,7,0\n"


@pytest.fixture
def load(tmp_path):
    def load(text, times=None, **options):
        (tmp_path / "stops.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        if times is not None:
            options["matrix"] = tmp_path / "times.csv"
            options["matrix"].write_bytes(times.encode())
        return read(tmp_path / "stops.csv", **options)

    return load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace(".", ",").replace("-", "\u2212"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1500.5", '"1,500.5"'),
        "Stops, with x, y\n,,\n\n" + CLEAN.replace("\nC", "\n,,\n\nC") + ",,\n",
        "".join(f",,{line},\n" for line in CLEAN.splitlines()),
        'Y (m),Note,X Coord,Stop Name\n0,"a, b\nc",0,Depot\n0,,1500.5,Zoë\n-2.25,,1500.5,C',
        ",id,name,x,y,note\n0,7,Depot,0,0\n1,8,Zoë,1500.5,0,late\n2,9,C,1500.5,-2.25",
        CLEAN.replace("name", "Kunde"),
        CLEAN.partition("\n")[2],
        CLEAN.replace(",", "  "),
    ],
)
def test_spreadsheet_habits_give_the_same_stops(load, text):
    problem = load(text)
    assert problem.labels.names == ["Depot", "Zoë", "C"]
    assert problem.points.tolist() == [[0, 0], [1500.5, 0], [1500.5, -2.25]]


def test_names_stay_text(load):
    assert load("id,x,y\n007,0,0\nNA,1,1\n1e3,2,2\n").labels.names == ["007", "NA", "1e3"]
    assert load("name,x,y\nShell,0,0\nEsso,1,1\nTotal,2,7\n").size == 3


def test_degrees_cannot_hold_thousands_but_other_numbers_can(load):
    assert load("lon;lat\n8.682;50.110\n").points.tolist() == [[50.11, 8.682]]
    with pytest.raises(InputError, match=r"line 2: '8.682' under 'x' may hold a decimal or a"):
        load("x;y\n8.682;50.110\n")
    assert load("x;y\n8.682;50\n", decimal=".").points.tolist() == [[8.682, 50]]
    assert load("x;y\n8.682;50\n", decimal=",").points.tolist() == [[8682, 50]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("-2.25", ""), "line 4: the cell under 'y' is empty"),
        (CLEAN.replace("-2.25", "n/a"), "line 4: 'n/a' under 'y' is not a number"),
        (CLEAN.replace("-2.25", "1_0"), "line 4: '1_0'"),
        (CLEAN.replace("-2.25", "-2,25"), "line 4: the row has 4 cells"),
        (CLEAN.replace("-2.25", '"-2,25"'), "line 4: '-2,25' under 'y' lacks the decimal mark"),
        (CLEAN.replace("C,", ","), "line 4: the stop has no name"),
        (CLEAN.replace("Zoë", '"Zoë'), "line 3: a quote"),
        (CLEAN.encode("cp1252"), "line 3: this is not UTF-8"),
        (CLEAN + "Total\n", "line 5"),
        (CLEAN + "Total,3001,-2.25\n", "line 5: this row holds totals"),
        ("Z,5,5\n" + CLEAN, "line 1: this row stands above the header"),
        (CLEAN.replace("x,y", "a,b"), "expected columns headed x and y.*--coordinate-columns"),
        ("name,x,y\n", "no rows"),
        ("lat,lon\n151.2,-33.9\n", "line 2: 151.2 under 'lat' is out of range: for latitude"),
        ("from_lat,to_lat,lon\n1,2,3\n", "'from_lat' and 'to_lat' could each be latitude"),
        (TIMES.replace("Zoë,8,0,2", "Zoë,8,0"), "line 3: the row has 3 cells"),
        (TIMES.replace("8", "-1"), "line 3: the distance to 'Depot' is negative"),
        (TIMES.replace("8", "0:08"), "line 3: '0:08' under 'Depot' is not a number"),
        (TIMES.replace("\nC", "\nD"), "'D' in the rows but not the header"),
        ("0,1,2,3\n1,0,5,6\n2,5,0,7\n3,6,7,0\n", "may hold names or data"),
        (",1,2,3\n1,0,5,5\n2,5,0,5\n4,5,5,0\n", "'4' in the rows but not the header"),
        (",Long Beach,Lat Yao,C\nLong Beach,0,1,2\nLat Yao,1,0,1\nD,1,1,0\n", "do not match"),
        ("who,what,km\nA,B,1\nC,D,2\nE,F,3\n", "the first row has 'who', 'what', 'km'"),
        (",a,b,c\na,0,1,2\nb,,0,3\nc,,,0\n", "triangle.*--symmetric"),
    ],
)
def test_no_row_is_dropped_or_misread_in_silence(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        TIMES.replace("Depot", "DEPOT", 1).replace("C", "c"),
        "Minutes, by car\n\nfrom/to;C;Depot;Zoë\nZoë;2;8;-\nC;-;3,5;7\nDepot;inf;-;1\n",
        "Depot,Zoe\u0308,C\n0,1,\n8,0,2\n3.5,7,0\n",
    ],
)
@pytest.mark.parametrize("stops", [CLEAN, "Tuesday\nid,name\n1,Depot\n2,Zoë\n3,C\n"])
def test_travel_times_are_joined_by_name(load, stops, times):
    problem = load(stops, times)
    assert problem.labels.names == ["Depot", "Zoë", "C"]
    assert problem.metric.data.tolist() == [[0, 1, math.inf], [8, 0, 2], [3.5, 7, 0]]


def test_a_matrix_alone_is_a_problem(load):
    assert evaluate(load(TIMES), ["Depot", "Zoë", "C"]).objective == 6.5
    assert evaluate(load(",x,y,z\nx,0,1,9\ny,9,0,1\nz,1,9,0\n"), list("xyz")).objective == 3
    assert evaluate(load("0,1,8\n9,0,1\n1,9,0\n"), [0, 1, 2]).objective == 3


def test_stops_that_the_matrix_lacks_are_refused(load):
    with pytest.raises(InputError, match="'D' in the stops but not the matrix"):
        load(CLEAN.replace("C,", "D,"), TIMES)
    with pytest.raises(InputError, match=r"^\S*times.csv, line 3: 'far'"):
        load(CLEAN, TIMES.replace("8", "far"))
