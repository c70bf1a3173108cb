"""Orders and places are different things, and a customer may order twice."""

import io

import numpy as np
import pandas as pd
import pytest

from nnopt import InputError, read, read_solution, solve, write_solution

ZIPS = [8010, 8020, 8041, 8055]
MATRIX = np.array([[0, 6, 20, 4], [7, 0, 5, 30], [21, 8, 0, 9], [3, 31, 2, 0]])
FRAME = pd.DataFrame(MATRIX + 99 * np.eye(4, dtype=int), ZIPS, ZIPS)
ORDERS = "order,zip\n70,8010\n71,8041\n72,8020\n73,8041\n74,8055\n"
ROWS = [0, 2, 1, 2, 3]
NUMBERED = pd.DataFrame(MATRIX, [1, 2, 3, 4], [1, 2, 3, 4])


def part(rows):
    return MATRIX[np.ix_(rows, rows)].tolist()


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "stops.csv").write_text(text, "utf-8")
        return read(tmp_path / "stops.csv", **options)

    return load


@pytest.fixture(params=["file", "legs", "frame", "frame of legs"])
def matrix(request, tmp_path):
    legs = FRAME.rename_axis(index="from", columns="to").stack().rename("cost").reset_index()
    if "frame" in request.param:
        return legs if "legs" in request.param else FRAME
    text = legs.to_csv(index=False) if request.param == "legs" else FRAME.to_csv()
    (tmp_path / "times.csv").write_text(text)
    return tmp_path / "times.csv"


def test_orders_at_one_place_keep_their_names_and_are_no_way_apart(load, matrix):
    problem = load(ORDERS, matrix=matrix)
    assert problem.labels.names == ["70", "71", "72", "73", "74"]
    assert problem.distances().tolist() == part(ROWS)
    assert solve(problem).objective == 4 + 2 + 0 + 8 + 7


def test_a_fleet_splits_the_orders_of_one_place(load, matrix):
    text = "order,zip,quantity\n70,8010,0\n71,8041,6\n72,8041,6\n73,8055,4\n"
    problem = load(text, matrix=matrix, capacity=10, durations=FRAME * 2, durations_unit="min")
    assert solve(problem).objective == (20 + 21) + (4 + 2 + 21)
    assert problem.durations.data.tolist() == (2 * np.array(part([0, 2, 2, 3]))).tolist()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("order,zip\n70,8010\n71,8041\n72,8020\n", ["8010", "8041", "8020"]),
        ("name,zip\nYard,8010\n,8041\nInn,8020\n", ["8010", "8041", "8020"]),
        ("site,city,zip\nYard,Graz,8010\nInn,Linz,8041\n", ["Yard", "Inn"]),
        ("area,zip,job\n0,8010,7\n5,8041,9\n6,8041,8\n", ["7", "9", "8"]),
        ("floor,zip\n0,8010\n5,8041\n7,8020\n", ["8010", "8041", "8020"]),
        ("zip\n8010\n8041\n8041\n", ["8010", "8041 (1)", "8041 (2)"]),
        ("Name,Where\nYard,8010\nInn,8041\nInn,8020\n", ["Yard", "Inn (2)", "Inn (1)"]),
    ],
)
def test_what_names_the_stops(load, text, names):
    assert load(text, matrix=FRAME).labels.names == names


def test_rows_of_floats_are_the_columns_of_whole_numbers(load, tmp_path):
    FRAME.set_axis(np.array(ZIPS, float)).to_csv(path := tmp_path / "times.csv")
    assert load(ORDERS, matrix=path).distances().tolist() == part(ROWS)


def test_a_heading_may_be_the_name_of_a_place(load):
    names = ["Depot", "Ash", "Elm", "Fir"]
    text = "order,city,depot\n7,Depot,Depot\n8,Elm,Depot\n9,Elm,Depot\n"
    problem = load(text, matrix=pd.DataFrame(MATRIX, names, names))
    assert problem.distances().tolist() == part([0, 2, 2])


def test_a_place_that_the_matrix_lacks_is_named(load):
    with pytest.raises(InputError, match="'8099' in the stops but not the matrix"):
        load(ORDERS + "75,8099\n", matrix=FRAME)
    with pytest.raises(InputError, match="line 7: the stop has no place under 'zip'"):
        load(ORDERS + "75,\n", matrix=FRAME)


def test_a_column_of_depots_does_not_stand_in_for_a_misspelt_place(load):
    text = "zip,served by\n8010,8010\n8020,8010\n8041,8055\n8505,8055\n"
    with pytest.raises(InputError, match="'8505' in the stops but not the matrix"):
        load(text, matrix=FRAME)


@pytest.mark.parametrize(
    ("text", "matrix", "column"),
    [
        ("order,zip,billing zip\na,8010,8020\nb,8041,8020\nc,8041,8055\n", FRAME, "zip"),
        ("order,node\n1,1\n2,3\n3,3\n", NUMBERED, "node"),
        ("order,area\na,1\nb,3\nc,3\n", NUMBERED, "area"),
        ("order,location\na,0\nb,2\nc,2\n", MATRIX, "location"),
    ],
)
def test_doubt_about_the_places_is_settled_by_their_column(load, text, matrix, column):
    with pytest.raises(InputError, match=f"--place-column {column}"):
        load(text, matrix=matrix)
    problem = load(text, matrix=matrix, place_column=column)
    assert problem.distances().tolist() == part([0, 2, 2])
    assert problem.labels.names == pd.read_csv(io.StringIO(text), dtype=str).order.tolist()


@pytest.mark.parametrize("matrix", [MATRIX, NUMBERED])
def test_as_many_orders_as_places_are_not_joined_by_row_in_silence(load, matrix):
    text = "name,location\na,1\nb,4\nc,4\nd,2\n"
    for options in {}, {"name_column": "name"}:
        with pytest.raises(InputError, match=r"--place-column location.*--place-column none"):
            load(text, matrix=matrix, **options)
    assert load(text, matrix=matrix, place_column=2).distances().tolist() == part([0, 3, 3, 1])
    assert load(text, matrix=matrix, place_column="none").distances().tolist() == MATRIX.tolist()


@pytest.mark.parametrize("places", ["1 2 3 9", "P Q Q R"])
def test_a_column_of_places_is_not_passed_over_for_the_rows(load, places):
    rows = [f"s{row},{place}" for row, place in enumerate(places.split())]
    with pytest.raises(InputError, match="'location' does not number its rows"):
        load("\n".join(["name,location", *rows]), matrix=MATRIX, place_column="location")


def test_the_hint_for_a_missing_name_keeps_the_places(load):
    text = "name,zip\nYard,8055\n,8041\nInn,8041\nMill,8010\n"
    with pytest.raises(InputError, match="line 3: the stop has no name") as refusal:
        load(text, matrix=FRAME)
    problem = load(text, matrix=FRAME, **refusal.value.assumed)
    assert problem.distances().tolist() == part([3, 2, 2, 0])


def test_numbers_that_may_count_from_zero_or_one_are_refused(load):
    for options in {}, {"place_column": "location"}:
        with pytest.raises(InputError, match="a first row and column with its numbers"):
            load("name,location\na,1\nb,2\nc,2\n", matrix=MATRIX, **options)


@pytest.mark.parametrize(
    ("header", "firsts", "names"),
    [
        ("Name", None, ["Yard", "Inn (1)", "Mill", "Inn (2)"]),
        ("Customer", None, ["Yard", "Inn (1)", "Mill", "Inn (2)"]),
        ("Kunde", None, ["Yard", "Inn (1)", "Mill", "Inn (2)"]),
        ("No,Customer", [1, 2, 3, 4], ["Yard", "Inn (1)", "Mill", "Inn (2)"]),
        (
            "Order,Customer",
            ["S-7", "S-9", "S-3", "S-4"],
            ["Yard", "Inn (S-9)", "Mill", "Inn (S-4)"],
        ),
    ],
)
def test_repeated_names_are_kept(load, header, firsts, names):
    rows = ["Yard,0,0", "Inn,3,4", "Mill,6,0", "Inn,6,4"]
    rows = [f"{a},{b}" for a, b in zip(firsts, rows, strict=True)] if firsts else rows
    assert load("\n".join([f"{header},x,y", *rows])).labels.names == names


def test_a_tag_takes_no_name_that_is_in_use(load):
    names = load("name,x,y\nInn,0,0\nInn (1),1,1\nInn,2,2\n").labels.names
    assert names == ["Inn (2)", "Inn (1)", "Inn (3)"]


def test_a_copied_row_is_asked_about(load):
    text = "Customer,x,y,Weight\nYard,0,0,0\nInn,3,4,5\nInn,3,4,5\n"
    with pytest.raises(InputError, match=r"line 4: .* duplicate of line 3.*--name-column Customer"):
        load(text, capacity=9)
    assert solve(load(text, capacity=9, name_column="Customer")).objective == 20


def test_a_copied_row_does_a_tour_no_harm(load):
    assert solve(load("Customer,x,y,Note\nYard,0,0,\nInn,3,4,a\nInn,3,4,a\n")).objective == 10


def test_a_heading_does_not_choose_between_two_columns_of_shared_places(load):
    text = "Customer,Billing zip,Ship to\nY,8010,8010\nA,8020,8041\nB,8020,8055\nC,8041,8055\n"
    with pytest.raises(InputError, match=r"several columns .*--place-column 'Ship to'"):
        load(text, matrix=FRAME)
    problem = load(text, matrix=FRAME, place_column="Ship to")
    assert problem.distances().tolist() == part([0, 2, 3, 3])


@pytest.mark.parametrize("heading", ["none", '"zip, old"', "-zip", "ZIP"])
def test_a_heading_that_an_option_would_misread_goes_by_its_number(load, heading):
    text = f"order,{heading},zip\n1,8010,8010\n2,8020,8041\n3,8020,8055\n4,8041,8055\n"
    with pytest.raises(InputError, match=r"\(--place-column 2\)"):
        load(text, matrix=FRAME)


HEAD = "Customer,lat,lon,Note\n"
DAY = ["Yard,47,15,", "Inn,47.1,15,a", "Mill,47.1,15.2,b", "Inn,47.1,15,c", "Inn,47,15.2,d"]


def notes(problem, order):
    return "".join(problem.source.cells(3)[row] or "-" for row in order)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".txt", ".json", ".geojson", ".gpx"])
def test_a_route_with_repeated_names_reads_back(load, tmp_path, suffix):
    problem, path = load(HEAD + "\n".join(DAY)), tmp_path / f"route{suffix}"
    write_solution(problem, np.array([0, 3, 2, 4, 1]), path)
    assert read_solution(problem, path).tolist() == [0, 3, 2, 4, 1]


@pytest.mark.filterwarnings("ignore:the old route")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".geojson"])
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([0, 1, 2, 3, 4], [0, 4, 3, 2, 1], "-abcd"),
        ([0, 1, 2, 3, 4], [0, 2, 3, 4], "-bcd"),
        ([0, 1, 2, 3, 4], [0, 3, 2], "-bc"),
        ([0, 2, 3], [0, 1, 2, 3], "-bc"),
    ],
)
def test_a_mended_route_follows_the_orders(load, tmp_path, suffix, before, after, expected):
    old, path = load(HEAD + "\n".join(DAY[row] for row in before)), tmp_path / f"route{suffix}"
    write_solution(old, np.arange(old.size), path)
    new = load(HEAD + "\n".join(DAY[row] for row in after))
    found = notes(new, read_solution(new, path, mend=True))
    assert "".join(note for note in found if note in expected) == expected


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_plan_keeps_each_order_on_its_van_when_the_rows_are_sorted(load, tmp_path, suffix):
    rows = ["Yard,0,0,0", "Inn,3,4,8", "Inn,3,4,1", "Mill,6,0,7"]
    old = load("\n".join(["Name,x,y,Weight", *rows]), capacity=8)
    write_solution(old, old.as_solution([[1], [2, 3]]), path := tmp_path / f"plan{suffix}")
    new = load("\n".join(["Name,x,y,Weight", rows[0], *rows[:0:-1]]), capacity=8)
    assert list(new.routes(read_solution(new, path))) == [[3], [2, 1]]


def test_a_name_that_two_stops_have_does_not_say_which(load, tmp_path):
    (tmp_path / "route.csv").write_text("Customer\nYard\nInn\nMill\nInn\nInn\n")
    with pytest.raises(InputError, match=r"line 3: .* say which of 'Inn \(2\)'"):
        read_solution(load(HEAD + "\n".join(DAY)), tmp_path / "route.csv")
