"""Tables with one reading need no option; those with several name the option that settles it."""

import io
import itertools
import math

import numpy as np
import pandas as pd
import pytest

from nnopt import TSP, InputError, evaluate, read

# The best tour is 1, 2, 3, 4, of length 6 + 5 + 7 + 4.
MATRIX = np.array([[0, 6, 20, 4], [6, 0, 5, 30], [20, 5, 0, 7], [4, 30, 7, 0]])
BARE = "0,6,20,4\n6,0,5,30\n20,5,0,7\n4,30,7,0\n"
NAMED = ",P,Q,R,S\nP,0,6,20,4\nQ,6,0,5,30\nR,20,5,0,7\nS,4,30,7,0\n"
DEGREE = 111.195  # km along the equator or a meridian


def best(problem):
    tours = itertools.permutations(range(1, problem.size))
    return min(problem.objective(np.array([0, *tour])) for tour in tours)


def with_diagonal(mark):
    rows = MATRIX.astype(object)
    np.fill_diagonal(rows, mark)
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def load(tmp_path):
    def load(text, times=None, **options):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        if times is not None:
            (tmp_path / "times.csv").write_text(times, "utf-8")
            options["matrix"] = tmp_path / "times.csv"
        return read(tmp_path / "table.csv", **options)

    return load


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        BARE.replace(",", " "),
        "4\n" + BARE.replace(",", "  "),
        "# P,Q,R,S\n" + BARE,
        BARE.replace("\n", ",late\n", 1),
        *map(with_diagonal, [99999, -1, "inf", "-", "x", "n/a", "1e-16"]),
        NAMED.replace(",0", ",-1"),
        NAMED[1:],
        ",101,102,103,104\n101,,6,20,4\n102,6,,5,30\n103,20,5,,7\n104,4,30,7,\n",
        NAMED.replace("S\n", "S,Remarks\n").replace("30\n", "30,gate 2\n"),
        NAMED.replace("30\n", "30,late\n"),
        NAMED.replace("P,Q,R,S", "0,1,2,3"),
        pd.DataFrame(MATRIX, list("PQRS"), list("PQRS")).to_string(),
        pd.DataFrame(MATRIX, list("PQRS"), list("PQRS")).reset_index().to_csv(),
        "from,to,km\nP,Q,6\nP,R,20\nP,S,4\nQ,R,5\nS,Q,30\nR,S,7\n",
    ],
)
def test_a_matrix_keeps_every_city(load, text):
    assert load(text).distances().tolist() == MATRIX.tolist()


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("0,0\n8,0\n8,6\n", 24),
        ("1 0 0\n2 8 0\n3 8 6\n", 24),
        ("x,y,z\n0,0,0\n8,0,0\n8,6,0\n", 24),
        ("x,y\n0.125,0.125\n0.925,0.125\n0.925,0.725\n", 2.4),
        ('name,LatLng\nP,"10.0, 7.0"\nQ,"12.0, 7.0"\n', 4 * DEGREE),
        ('name,"lon, lat"\nP,"7, 10"\nQ,"7, 12"\n', 4 * DEGREE),
        ("name;lat_lon\nP;10,5 7\nQ;12,5 7\n", 4 * DEGREE),
        ("WKT,name\nPOINT (7 10),P\nPOINT(7 12),Q\n", 4 * DEGREE),
        ("WKT,name\nPOINT (400000 5000),P\nPOINT (400003 5004),Q\n", 10),
        ("Origin,Destination,s\nP,Q,1\nQ,P,9\nQ,R,1\nR,Q,9\nR,P,1\nP,R,9\n", 3),
        ("P,Q,6\nQ,R,8\nP,R,10\n", 24),
        ("from,from_lat,from_lon,to,to_lat,to_lon,km\nP,1,1,Q,2,2,5\nQ,2,2,P,1,1,6\n", 11),
    ],
)
def test_one_reading_needs_no_option(load, text, length):
    assert best(load(text)) == pytest.approx(length, rel=1e-5)


def test_from_and_to_beside_coordinates_are_hours_and_not_a_leg(load):
    assert load("name,x,y,from,to\nP,0,0,08:00,12:00\nQ,3,4,08:00,12:00\n", speed=30).size == 2


PATCH = "X,Y\n100.125,0.000\n100.135,0.000\n"


@pytest.mark.parametrize(
    ("text", "flag", "options", "length"),
    [
        (with_diagonal(""), "--no-header", {"header": False}, 22),
        (with_diagonal(""), "--header", {"header": True}, 42),
        (",P,Q,R\nP,0,0,0\nQ,6,0,0\nR,8,10,0\n", "--symmetric", {"symmetric": True}, 24),
        ("0\n6,0\n20,5,0\n4,30,7,0\n", "--symmetric", {"symmetric": True}, 22),
        (PATCH, "--metric haversine", {"metric": "haversine"}, 0.02 * DEGREE),
        (PATCH, "--metric euclidean", {"metric": "euclidean"}, 0.02),
        ("X,Y,Z\n9.125,50,0\n9.125,50.01,0\n", "--metric", {"metric": "haversine"}, 0.02 * DEGREE),
        ("40.5,7\n42.5,7\n", "--metric haversine", {"metric": "haversine"}, 4 * DEGREE),
        ("0,5\n5,0\n", "--layout matrix", {"layout": "matrix"}, 10),
        ("0,5\n5,0\n", "--layout stops", {"layout": "stops"}, 2 * math.sqrt(50)),
        ("0,1\n0,0\n3,4\n", "--header", {"header": True}, 10),
        ("1,2,6\n2,3,8\n1,3,10\n", "--layout legs", {"layout": "legs"}, 24),
        ("town,a,b\nP,0,0\nQ,3,4\n", "--coordinate-columns", {"coordinate_columns": "a,b"}, 10),
        ("7,0,0\n5,3,4\n", "--coordinate-columns", {"coordinate_columns": [2, 3]}, 10),
        ("name,x,y\nP,0,0\n,3,4\n", "--name-column none", {"name_column": "none"}, 10),
        ("from,to,km,s\nP,Q,1,7\n", "--cost-column s", {"cost_column": "s"}, 14),
        ("from,to,s\nP,Q,1\nQ,R,1\nR,S,1\nS,P,5\n", "--no-symmetric", {"symmetric": False}, 8),
        ("1" + BARE[1:], "--no-header", {"header": False}, 22),
        (BARE.replace("5,0,7", "5,1,7"), "--layout matrix", {"layout": "matrix"}, 22),
        ("name,lat,lon,P,Q\nP,1,1,0,5\nQ,2,2,6,0\n", "--layout", {"layout": "matrix"}, 11),
    ],
)
def test_several_readings_are_refused_with_the_option_that_settles_it(
    load, text, flag, options, length
):
    with pytest.raises(InputError, match=flag):
        load(text)
    assert best(load(text, **options)) == pytest.approx(length, rel=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("6\n20,5\n4,30,7\n", {"layout": "matrix", "symmetric": True}, "with its diagonal"),
        ("n/a,6.5,20\n6.5,0,5\n20,5,0\n", {}, "expected columns"),
        ("P,,\nQ,1,2\nR,3,4\n", {}, "line 1: this may be a title, or a stop"),
        ("from,to,s\nP,Q,1\nP,Q,2\n", {}, "line 2: the leg from 'P' to 'Q' is listed again"),
        ("from,to,s\nP,Q,-1\n", {}, "line 2: the cost is negative"),
        ("from,to,s\nP,Q,1\nQ,P,2\n", {"symmetric": True}, "not symmetric"),
        ("name,WKT\nP,POINT (1 2)\nQ,POINT EMPTY\n", {}, "line 3: 'POINT EMPTY' under 'WKT'"),
        (NAMED.rpartition("S,4")[0], {}, "'S' in the header but not the rows"),
        (PATCH, {"metric": "haversine", "coordinate_columns": ["X", "Y"]}, "columns Y,X"),
        (PATCH, {"coordinate_columns": [1, 3]}, "there is no column 3"),
        (PATCH, {"layout": "grid"}, "unknown layout 'grid'"),
        (PATCH, {"header": 0}, "header must be True or False"),
        (PATCH, {"sheet": "Monday"}, "the file holds one table"),
        (PATCH, {"matrix_header": True}, "but no matrix"),
        (BARE, {"metric": "euclidean"}, "no metric to choose"),
    ],
)
def test_a_fault_is_named(load, text, options, cause):
    with pytest.raises(InputError, match=cause):
        load(text, **options)


def test_a_bare_matrix_is_joined_by_row_and_not_to_a_column_that_happens_to_fit(load):
    stops = "name,lat,lon,boxes\nP,50,8,2\nQ,50,9,4\nR,51,9,1\nS,51,8,3\n"
    for problem in (
        load(stops, BARE),
        load(stops, matrix=MATRIX),
        load(stops, matrix=MATRIX.tolist()),
    ):
        assert problem.labels.names == list("PQRS")
        assert problem.distances().tolist() == MATRIX.tolist()
        assert "joined by row" in problem.reading
    with pytest.raises(InputError, match="3 stops, but the matrix has 4 rows"):
        load(stops.rpartition("S,")[0], BARE)


def test_stops_that_are_numbered_out_of_order_leave_a_bare_matrix_open(load):
    stops = "id,name\n2,Q\n1,P\n3,R\n4,S\n"
    with pytest.raises(InputError, match=r"--place-column none.*--place-column id"):
        load(stops, BARE)
    for by_row in {"place_column": "none"}, {"name_column": "name"}:
        assert load(stops, BARE, **by_row).distances()[0].tolist() == [0, 6, 20, 4]
    for by_id in {"place_column": "id"}, {"name_column": "id"}:
        assert load(stops, BARE, **by_id).distances()[0].tolist() == [0, 6, 5, 30]


@pytest.mark.parametrize("stops", ["id\n2\n1\n3\n4\n", "Kunde,boxes\n2,1\n1,1\n3,2\n4,1\n"])
def test_a_matrix_that_states_its_numbers_is_joined_by_them(load, stops):
    times = pd.DataFrame(MATRIX, [1, 2, 3, 4], [1, 2, 3, 4]).to_csv()
    assert load(stops, times).distances()[0].tolist() == [0, 6, 5, 30]
    with pytest.raises(InputError, match="'7' in the stops but not the matrix"):
        load(stops.replace("4", "7"), times)


@pytest.mark.parametrize("stops", ["name\nS\nP\nR\n", "S\nP\nR\n", "S,0,0\nP,1,1\nR,2,2\n"])
@pytest.mark.parametrize("times", [NAMED, NAMED + "Total,30,41,32,41\n"])
def test_stops_take_their_part_of_a_larger_matrix(load, stops, times):
    problem = load(stops, times)
    assert problem.distances().tolist() == [[0, 4, 7], [4, 0, 20], [7, 20, 0]]
    assert "3 of 4 rows" in problem.reading


def test_a_first_name_that_the_matrix_lacks_is_not_dropped_as_a_header(load):
    with pytest.raises(InputError, match="may be a header or a stop"):
        load("Kunde\nP\nQ\nR\n", NAMED)
    assert load("Kunde\nP\nQ\nR\n", NAMED, header=True).size == 3


def test_a_refusal_of_the_matrix_names_the_matrixs_own_option(load):
    with pytest.raises(InputError, match=r"times.csv: .*--no-matrix-header"):
        load("name\nP\nQ\nR\nS\n", with_diagonal(""))
    assert best(load("name\nP\nQ\nR\nS\n", with_diagonal(""), matrix_header=False)) == 22


def test_the_reading_names_the_columns_and_the_rule(load):
    reading = load("Lng,Town,Lat\n8,P,50\n9,Q,51\n").reading
    assert (
        reading
        == "stops, names 'Town', latitude 'Lat', longitude 'Lng'; distances: great-circle km"
    )


@pytest.mark.filterwarnings("error")
def test_only_a_stray_stop_at_zero_is_asked_about(load):
    load("x,y\n0,0\n10,0\n10,10\n0,10\n")
    for text in "lat,lon\n50,8\n0,0\n51,9\n", "x,y\n900,900\n0,0\n910,900\n900,910\n":
        with pytest.raises(InputError, match=r"line 3: .*exactly \(0, 0\).*--trust-coordinates"):
            load(text)
        assert load(text, trust_coordinates=True).points[1].tolist() == [0, 0]
        frame = pd.read_csv(io.StringIO(text))
        with pytest.raises(InputError, match=r"row 1: .*trust_coordinates=True"):
            TSP.from_points(frame)
        assert TSP.from_points(frame, trust_coordinates=True).points[1].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("X,Y\n100.125,0.000\n100.135,0.000\n", {"metric": "haversine"}),
        ("X,Y\n9.125,100\n9.135,100\n", {"metric": "haversine", "coordinate_columns": [1, 2]}),
        ("x;y\n1.250;3\n7;4\n", {"decimal": ","}),
        (
            "Nr,Ort,Nord,Ost\n1,P,47.1,15.2\n2,Q,0,0\n3,R,47.3,15.1\n",
            {"coordinate_columns": [3, 4], "metric": "haversine", "trust_coordinates": True},
        ),
        (
            "from,to,km,s\nP,Q,1,7\nQ,R,1,7\nR,S,1,7\nS,P,1,7\n",
            {"cost_column": "km", "symmetric": True},
        ),
    ],
)
def test_the_first_choices_settle_every_question_at_once(load, text, answers):
    with pytest.raises(InputError) as refusal:
        load(text)
    assert refusal.value.assumed == answers
    load(text, **answers)


def test_flat_coordinates_take_the_unit_of_the_columns_that_are_used(load):
    text = "name,X坐标/km,Y坐标/km,x (m)\nP,0,0,\nQ,30,40,\n"
    problem = load(text, coordinate_columns="2,3", speed="50km/h", max_duration="2h")
    assert evaluate(problem, [["Q"]]).feasible
    with pytest.raises(InputError, match="takes 2 h 30 min"):
        load(text, coordinate_columns="2,3", speed="40km/h", max_duration="2h")
    assert best(load("x (km),y (km),z (m)\n0,0,0\n3,0,4000\n")) == pytest.approx(10)


def test_data_frames_are_read_like_files():
    frame = pd.read_csv(io.StringIO(PATCH))
    with pytest.raises(InputError, match="may be degrees"):
        TSP.from_points(frame)
    assert best(TSP.from_points(frame, "haversine")) == pytest.approx(0.02 * DEGREE, rel=1e-5)
    frame = pd.DataFrame({"who": ["P", "Q"], "a": [0, 3], "b": [0, 4], "name": "twin"})
    problem = TSP.from_points(frame, name_column="who", coordinate_columns=["a", "b"])
    assert evaluate(problem, ["P", "Q"]).objective == 10
    frame = pd.DataFrame({"geometry": ["POINT (7 10)", "POINT (7 12)"]})
    assert best(TSP.from_points(frame)) == pytest.approx(4 * DEGREE, rel=1e-5)
    legs = pd.DataFrame({"from": list("PQP"), "to": list("QRR"), "km": [6, 8, 10]})
    assert best(TSP.from_matrix(legs)) == 24
    remarks = pd.read_csv(io.StringIO(NAMED)).assign(note="late")
    assert TSP.from_matrix(remarks).distances().tolist() == MATRIX.tolist()
    with pytest.raises(InputError, match="header=None"):
        TSP.from_matrix(pd.read_csv(io.StringIO(BARE)))


@pytest.mark.parametrize("name", ["table.csv", "table.txt"])
@pytest.mark.parametrize(
    "saving",
    [
        {"header": "4 by 4 distances in km"},
        {"header": "4", "comments": ""},
        {"header": "distances, 4 cities\nby road", "footer": "the end", "delimiter": ","},
        {"footer": "4 rows"},
    ],
)
def test_the_lines_around_a_saved_matrix_are_not_data(tmp_path, name, saving):
    np.savetxt(tmp_path / name, MATRIX, "%d", **saving)
    assert read(tmp_path / name).distances().tolist() == MATRIX.tolist()


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("# 3 2\n0 0\n8 0\n8 6\n", 24),
        ("# my points\n0 0\n8 0\n8 6\n", 24),
        ("name,x,y\nP,0,0\n# 5,3,4\n", 10),
        ("200,5 0,5\n208,5 0,5\n208,5 6,5\n", 24),
        ("name,x,y\nBay 1,1 500,2 500\nBay 2,1 503,2 504\n", 10),
        ("leg,city1,city2,km,road\n1,P,Q,6,A7\n2,Q,R,8,A1\n3,P,R,10,B2\n", 24),
        ("from,to,km\nDepot,Q,6\nQ,R,8\nR,DEPOT,10\n", 24),
        ("from,to,km\n1,2.0,6\n2,3.0,8\n1,3.0,10\n", 24),
        ("from,to,km\nab,Ab,6\nAb,R,8\nab,R,10\n", 24),
        (",P,Q,Total\nP,0,6,10\nQ,6,0,8\nTotal,10,8,0\n", 24),
    ],
)
def test_comments_spellings_and_counters_leave_the_problem_alone(load, text, length):
    assert best(load(text)) == pytest.approx(length)


def test_a_long_list_of_legs_needs_no_headings(load):
    legs = "".join(f"s{a},s{b},{b - a}\n" for a, b in itertools.combinations(range(60), 2))
    assert load(legs).distances()[0].tolist() == list(range(60))


def test_stops_along_a_road_are_not_named_by_their_first_row(load):
    marks = np.array([0, 3, 5, 9, 12, 20])
    matrix = abs(marks[:, None] - marks)
    text = pd.DataFrame(matrix).to_csv(header=False, index=False)
    assert load(text).distances().tolist() == matrix.tolist()


def test_a_few_numbers_over_an_empty_diagonal_may_be_names_or_distances(load):
    text = ",1,2,3\n1,,5,30\n2,5,,7\n3,30,7,\n"
    with pytest.raises(InputError, match="may hold names or data"):
        load(text)
    assert best(load(text, header=False)) == 1 + 5 + 7 + 3
    assert best(load(text, header=True)) == 5 + 7 + 30
    names = range(1, 7)
    assert load(pd.DataFrame(np.where(np.eye(6), np.nan, 50), names, names).to_csv()).size == 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("from,to,time,toll\nP,Q,0:10,2\n", "--cost-column time.*--cost-column toll"),
        ("name,start,end,load\nP,8,12,3\nQ,9,12,4\nR,8,9,1\n", "--coordinate-columns"),
        ("name,x,y,boxes\nP,0,0,1\nQ,3,4,2\nTotal,,,3\n", "line 4: this row holds totals"),
        ("P,0,5\nQ,5,0\n", "--layout matrix"),
    ],
)
def test_other_numbers_are_not_taken_for_the_problem(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


@pytest.mark.parametrize("margin", ["sum", "mean"])
def test_the_margins_of_a_pivot_table_are_not_a_stop(load, margin):
    legs = pd.read_csv(io.StringIO(NAMED), index_col=0).stack().rename("km").reset_index()
    pivot = legs[legs.km > 0].pivot_table("km", "level_0", "level_1", margin, margins=True)
    with pytest.raises(InputError, match="line 6: this row holds totals"):
        load(pivot.to_csv())
    with pytest.raises(InputError, match="this row holds totals"):
        TSP.from_matrix(pivot)


def test_degrees_with_longitude_first_are_told_their_option(load):
    text = "100.5,0\n102.5,0\n"
    for options in {}, {"metric": "haversine"}:
        with pytest.raises(InputError, match="--coordinate-columns 2,1"):
            load(text, **options)
    problem = load(text, metric="haversine", coordinate_columns=[2, 1])
    assert best(problem) == pytest.approx(4 * DEGREE, rel=1e-5)


def test_an_unknown_heading_is_not_a_stop_of_a_bare_matrix(load):
    for stops in "Kunde\nQ\nR\nS\n", "Monday\n\nKunde\nP\nQ\nR\nS\n":
        with pytest.raises(InputError, match="may be a header or a stop"):
            load(stops, BARE)
    assert load(stops, BARE, header=True).labels.names == list("PQRS")
    assert load("P\nQ\nR\nS\n", BARE, header=False).labels.names == list("PQRS")


@pytest.mark.parametrize(
    "times", ["from,to,s\n2,1,5\n2,3,6\n1,3,7\n", ",2,1,3\n2,0,5,6\n1,5,0,7\n3,6,7,0\n"]
)
def test_numbers_out_of_order_are_not_joined_to_parcels(load, times):
    with pytest.raises(InputError, match="may follow the rows of the stops"):
        load("name,parcels\nP,3\nQ,1\nR,2\n", times)
    assert load("name,id\nP,3\nQ,1\nR,2\n", times).distances()[0].tolist() == [0, 7, 6]


def test_one_workbook_may_hold_stops_without_coordinates_and_their_times(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "round.xlsx") as book:
        pd.DataFrame(MATRIX, list("PQRS"), list("PQRS")).to_excel(book, sheet_name="Times")
        pd.DataFrame({"name": list("SPR")}).to_excel(book, sheet_name="Stops", index=False)
    assert read(path, matrix=path).distances()[0].tolist() == [0, 4, 7]


def test_a_data_frame_is_told_what_it_can_change():
    with pytest.raises(InputError, match="header=None"):
        TSP.from_points(pd.read_csv(io.StringIO("1,2\n3,4\n5,1\n")))
    with pytest.raises(InputError, match="keep one of 'km', 's'"):
        TSP.from_matrix(pd.DataFrame({"from": ["P"], "to": ["Q"], "km": [1], "s": [7]}))
