import datetime as dt
import json
import math
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import nnopt
from nnopt import InputError, Vehicle

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
PLACES = ["name,x (km),y (km)", "Depot,0,0", "A,30,0", "B,30,40"]
INF = math.inf


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Read three stops with more columns, given as their header and rows between slashes."""
    monkeypatch.chdir(tmp_path)

    def read(more="", places=PLACES, **options):
        rows = zip(places, more.split("/"), strict=True) if more else zip(places)
        Path("stops.csv").write_text("\n".join(map(",".join, rows)), "utf-8")
        return nnopt.read("stops.csv", **options)

    return read


def arrivals(problem):
    return problem.schedule([[1, 2]])[0].arrival.tolist()


@pytest.mark.parametrize(
    "header",
    [
        "demand,earliest,latest,service",
        "Weight (kg),Ready Time,Due Date,Service Time (min)",
        "qty,tw_start,tw_end,service_min",
        "Number of parcels,Opens,Closes,Duration",
        "Pallets,Deliver after,Deliver by,Unloading time",
        "Menge,von,bis,Dauer",
    ],
)
def test_columns_under_the_headings_that_people_use(read, header):
    problem = read(f"{header}/,,,/4,9:30,2:15 PM,15/6,,11.30 am,0:05", capacity=10, speed=60)
    assert problem.loads.preload.tolist() == [[0], [4], [6]]
    assert problem.time_windows.tolist() == [[0, INF], [570, 855], [0, 690]]
    assert problem.service_times.tolist() == [0, 15, 5]
    assert arrivals(problem) == [540, 570, 625, 680]
    assert all(repr(heading) in problem.reading for heading in header.split(","))


def test_options_name_any_column(read):
    columns = {
        "demand_columns": "a",
        "window_column": 5,
        "service_column": "c",
        "prize_column": "d",
    }
    problem = read(
        "a,b,c,d/,,,/4,9-12,1 h,/6,,,7", capacity=9, speed=60, time_unit="clock", **columns
    )
    assert problem.time_windows[1].tolist() == [540, 720]
    assert (problem.service_times[1], problem.loads.preload[2, 0]) == (60, 6)
    assert (problem.required.tolist(), problem.prizes[2]) == ([False, True, False], 7)


def test_a_workbooks_time_cells(tmp_path):
    def saved(*rows):
        book = openpyxl.Workbook()
        for row in ["name", "lat", "lon", "earliest", "latest", "service"], ["D", 52.5, 13.4]:
            book.active.append(row)
        for number, row in enumerate(rows):
            book.active.append([f"S{number}", 52.5, 13.5, *row])
        book.save(tmp_path / "stops.xlsx")
        return nnopt.read(tmp_path / "stops.xlsx", speed=30)

    problem = saved(
        [dt.time(2, 15), dt.timedelta(hours=26), dt.time(0, 15)],
        [dt.datetime(2027, 1, 4, 9, 30), dt.datetime(1900, 1, 1), dt.timedelta(seconds=90)],
    )
    assert problem.time_windows[1:].tolist() == [[135, 1560], [570, 1440]]
    assert problem.service_times.tolist() == [0, 15, 1.5]
    problem = saved([dt.datetime(2027, 1, 4, 22), dt.datetime(2027, 1, 5, 6)])
    assert problem.time_windows[1].tolist() == [1320, 1800]
    assert problem.clock.show(1800) == "2027-01-05 06:00"
    with pytest.raises(InputError, match=r"row 3: .* is a date without a time"):
        saved([None, dt.date(2027, 1, 4)])


@pytest.mark.parametrize(
    ("cells", "options", "windows"),
    [
        ("earliest,latest/,/9.30,14.15/,", {"time_unit": "clock"}, [570, 855]),
        ("earliest,latest/,/9.5,14/,", {"time_unit": "h"}, [570, 840]),
        ("earliest (s),latest (s)/,/600,7200/,", {}, [10, 120]),
        ("earliest,latest/,/9,14:15/,", {}, [540, 855]),
        ("earliest,latest/,/2:15,14:15/,", {}, [135, 855]),
        ("earliest,latest/,/2:15,4:15/,", {"time_unit": "clock"}, [135, 255]),
        ("earliest,latest/,/0930 hrs,1415h/,", {}, [570, 855]),
        ("earliest (24h),latest (h.mm)/,/215,14.15/,", {}, [135, 855]),
        ("earliest (h),latest (h)/,/9.30,1415/,", {"time_unit": "clock"}, [570, 855]),
        ("earliest (h),latest (h)/,/9.5,14.25/,", {}, [570, 855]),
        ("Delivery time//9:30-14:15/", {}, [570, 855]),
        ("earliest//24:30/", {"shift": "22:00-30:00"}, [1470, INF]),
        ("window//05:00-23:00/", {"shift": "22:00-30:00"}, [300, 1380]),
        ("earliest//07:00/", {"shift": "14:00"}, [420, INF]),
        ("Opening hours//6 pm - midnight/", {}, [1080, 1440]),
    ],
)
def test_what_settles_a_time(read, cells, options, windows):
    assert read(cells, speed=60, **options).time_windows[1].tolist() == windows


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("latest//9.30/", {}, r"line 3: '9.30' under 'latest' has no unit.*--time-unit clock"),
        ("latest//540/", {}, "line 3: '540' .*--time-unit min"),
        ("latest//2:15/11:00", {}, "line 3: '2:15' .* morning or afternoon.*--time-unit clock"),
        ("latest//3:00/2 pm", {}, "line 3: '3:00' .* morning or afternoon"),
        ("earliest//6:00/2 pm", {}, "line 3: '6:00' .* morning or afternoon"),
        ("latest//10:00/soon", {}, "line 4: 'soon' .* not a time.*--latest-column none"),
        ("window//22:00-06:00/", {}, "line 3: .* ends before its start"),
        ("window//9:00/", {}, "line 3: '9:00' .* not one window"),
        ("latest//1.2.2027 9:00/2.2.2027 9:00", {}, "line 3: .* needs a date such as"),
        ("latest//2027-01-04T09:00Z/2027-01-04T09:00+01:00", {}, "line 4: .* time zone"),
        ('latest (min)//"1,200"/', {}, "line 3: '1,200' .* thousands"),
        ("service//600/300", {}, "line 3: '600' .* may not be minutes.*--time-unit"),
        ("service//0.25/0.5", {}, "may not be minutes"),
        ("service//15:00/", {}, "line 3: '15:00' .* minutes and seconds"),
        ("due,deadline/,/9:00,10:00/,", {}, "--latest-column due.*--latest-column deadline"),
        ("window,latest/,/9:00-10:00,10:00/,", {}, "two columns hold time windows"),
        ("", {"max_duration": 8}, r"--max-duration 8\) may be hours or minutes"),
        ("latest (h)//9.30/14.45", {}, "line 3: '9.30' .* may be a time of day"),
        ("latest (hrs)//0900/1400", {}, "line 3: '0900' .* may be a time of day"),
        ("service (mm:ss)//2:30/", {}, "line 3: '2:30' .* minutes and seconds"),
        ("earliest//2:00/", {"shift": "8:00-17:00"}, "line 3: '2:00' .* morning or afternoon"),
        ("earliest//00:30/", {"shift": "22:00-30:00"}, "line 3: '00:30' .* next morning as 24:30"),
        ("earliest//12:30 am/", {"shift": "10 pm"}, "line 3: .* leave, at 22:00; .* as 24:30"),
        ("window/22:00-30:00//00:30-26:00", {}, "line 4: .* next morning as 24:30"),
        ("latest//02:00/", {"shift": "22:00-30:00"}, "line 3: .* next morning as 26:00"),
        ("", {"shift": "8h"}, "may be a start or a length"),
        ("", {"shift": "9-5"}, "morning or afternoon"),
        ("", {"shift": "early"}, "write it as 8:00-17:00"),
        ("", {"speed": "fast"}, "30km/h"),
        ("", {"time_unit": "weeks"}, "unknown time_unit"),
        ("latest//10:00/", {"speed": None, "vehicles": 1}, "need a speed.*--speed 30km/h"),
        ("", {"capacity": 5}, "no column of demands.*--demand-columns"),
        ("kg,m3/,/1,2/3,4", {"capacity": 5}, "demands stand under 'kg', 'm3'.*kg=N,m3=N"),
        ("kg//1/3", {"capacity": "5 t"}, "a capacity is a number"),
        ("kg//1/3 bags", {"capacity": 5}, "line 4: '3 bags' under 'kg' is not a number"),
        ("kg//1/-3", {"capacity": 5}, "line 4: -3 under 'kg' is negative"),
        ("kg/2/1/3", {"capacity": 5}, "line 2: .* may not be the depot.*--depot Depot"),
        ("kg//1/9", {"capacity": 5}, "no vehicle can serve stop 'B'"),
        ("pickup at///Z", {}, "line 4: 'Z' .* not the name of a stop"),
        ("kg,pickup at/,/2,/3,A", {"capacity": 5}, "line 3: .* not the sum of its deliveries"),
        ("", {"depot": "Deppot"}, "did you mean 'Depot'"),
        ("", {"matrix_unit": "s"}, "no matrix"),
    ],
)
def test_doubt_is_refused_with_its_place_and_remedy(read, cells, options, message):
    with pytest.raises(InputError, match=message):
        read(cells, **{"speed": 60} | options)


def test_demands_that_all_have_one_unit(read):
    assert read("weight/-/1.5 kg/3kg", capacity=5).loads.preload.tolist() == [[0], [1.5], [3]]


def test_a_depot_further_down_is_not_passed_over(read):
    places = [PLACES[0], *PLACES[2:], PLACES[1]]
    with pytest.raises(InputError, match="--depot Depot"):
        read(places=places, vehicles=2)
    assert read(places=places, depot="Depot").depots.tolist() == [2]


@pytest.mark.parametrize("capacity", [[9, 5], "9,5", "m3=5,kg=9", {"kg": 9, "m3": 5}])
def test_several_dimensions(read, capacity):
    problem = read("kg,m3/,/1,2/3,4", capacity=capacity)
    limits = zip(problem.fleet.capacity[0], problem.loads.preload.sum(axis=0), strict=True)
    assert dict(limits) == {9: 4, 5: 6}


@pytest.mark.parametrize("loads", [("", 3), (3, ""), (3, 3), (3, -3)])
def test_a_load_rides_from_its_pickup_to_its_delivery(read, loads):
    problem = read("kg,Pickup at/,/{},/{},A".format(*loads), capacity=5)
    assert problem.precedences.tolist() == [[1, 2]]
    assert problem.schedule([[1, 2]])[0].load.ravel().tolist() == [0, 3, 0, 0]


def test_shift_duration_service_and_ends(read):
    problem = read(speed="60km/h", shift="8-17", max_duration="2h30", service="10min")
    assert arrivals(problem) == [480, 510, 560, 620]
    assert (problem.fleet.latest[0], problem.fleet.max_duration[0]) == (1020, 150)
    assert nnopt.evaluate(read(vehicles=1, closed=False), [[1, 2]]).objective == 70
    assert nnopt.evaluate(read(vehicles=1, end="B"), [[1]]).objective == 70
    assert nnopt.evaluate(read(objective="longest"), [[1], [2]]).objective == 100
    listed = read(speed=60, shift="8:00", vehicles=[Vehicle(name="Al"), Vehicle(shift=(0, 900))])
    assert listed.fleet.earliest.tolist() == [480, 0]


def test_speeds_and_units_of_distance(read):
    metres = ["name,x (m),y (m)", "D,0,0", "A,30000,0", "B,30000,40000"]
    assert arrivals(read(places=metres, speed=60)) == pytest.approx([0, 30, 70, 120])
    assert arrivals(read(speed="60 mph"))[1] == pytest.approx(30 / 1.609344)
    bare = ["name,x,y", *PLACES[1:]]
    assert arrivals(read(places=bare, speed=30)) == [0, 60, 140, 240]
    with pytest.raises(InputError, match="needs the unit of the coordinates"):
        read(places=bare, speed="30km/h")


def test_numbers_without_any_unit_share_that_of_the_distances(read):
    bare = ["name,x,y", *PLACES[1:]]
    problem = read("ready,due,service/0,500,0/40,90,300/0,400,0", bare, vehicles=1)
    assert (problem.clock, arrivals(problem)) == (None, [10, 40, 380, 430])
    assert problem.reading.endswith("travel times: the distances")
    with pytest.raises(InputError, match=r"may be a time of day.*--time-unit plain"):
        read("ready,due/,/9,12/,", bare, vehicles=1)


def test_a_matrix_needs_its_unit(read):
    names, windows = ["name", "Depot", "A", "B"], "latest//10:00/"
    Path("m.csv").write_text(",B,A,Depot\nB,0,120,180\nA,120,0,60\nDepot,180,60,0\n")

    def times(**options):
        return arrivals(read(windows, names, matrix="m.csv", vehicles=1, **options))

    assert times(matrix_unit="min") == [0, 60, 180, 360]
    assert times(matrix_unit="s") == pytest.approx([0, 1, 3, 6])
    assert times(matrix_unit="km", speed=120) == [0, 30, 90, 180]
    assert times(durations="m.csv", durations_unit="s") == pytest.approx([0, 1, 3, 6])
    for options, remedy in [
        ({}, "--matrix-unit min"),
        ({"speed": 30}, "--matrix-unit km"),
        ({"matrix_unit": "mi", "speed": 30}, "--speed 30mph"),
        ({"matrix_unit": "s", "speed": 30}, "a speed does not apply"),
        ({"durations": "m.csv"}, "--durations-unit min"),
    ]:
        with pytest.raises(InputError, match=remedy):
            times(**options)


def test_files_that_state_their_units(read):
    seconds = np.array([[0, 60, 180], [60, 0, 120], [180, 120, 0]])
    answer = {"durations": seconds.tolist(), "distances": (10 * seconds).tolist()}
    Path("osrm.json").write_text(json.dumps(answer))
    Path("legs.csv").write_text("from,to,km,minutes\nDepot,A,600,1\nA,B,1200,2\nB,Depot,1800,3\n")
    legs = {"matrix": "legs.csv", "cost_column": "km", "durations": "legs.csv"}
    for options in {"matrix": "osrm.json"}, legs:
        problem = read(shift="8:00", **options)
        assert arrivals(problem) == pytest.approx([480, 481, 483, 486])
        assert nnopt.evaluate(problem, [[1, 2]]).objective == 3600
    by_time = read(shift="8:00", matrix="osrm.json", matrix_sheet="durations")
    assert nnopt.evaluate(by_time, [[1, 2]]).objective == 360


def test_a_table_of_vehicles(read):
    Path("vans.csv").write_text(
        "Driver;Capacity;Start;End;Shift;Max duration (h);Fixed cost;Count\n"
        "Ann;5;;open;6:00-14:00;7,5;10;\nHire;;B;;;;;2\n"
    )
    problem = read("kg//1/", vehicles="vans.csv", capacity=9, speed=60, shift="8:00-17:00")
    fleet = problem.fleet
    assert list(problem.vehicle_names.values()) == ["Ann", "Hire 1", "Hire 2"]
    assert [column.ravel().tolist() for column in fleet[:4]] == [
        [5, 9],
        [0, 2],
        [-1, 2],
        [360, 480],
    ]
    assert (fleet.max_duration.tolist(), fleet.fixed_cost.tolist()) == ([450, INF], [10, 0])
    Path("vans.csv").write_text("Driver,Shift start,Shift end\nAnn,9:00,\nBo,,12:00\n")
    fleet = read(vehicles="vans.csv", speed=60, shift="8:00-17:00").fleet
    assert (fleet.earliest.tolist(), fleet.latest.tolist()) == ([540, 480], [1020, 720])
    Path("vans.csv").write_text("Driver,Start\nAnn,8:00\n")
    assert read(vehicles="vans.csv", speed=60).fleet.earliest.tolist() == [480]


@pytest.mark.parametrize(
    ("vans", "message"),
    [
        ("Van,Capacity|Ann,5|Bo,5|Total,10", "line 4: this row holds totals"),
        ("Van,Capacity|Ann,5|Bo,", "line 3: a capacity is blank"),
        ("Van,Capacity (t)|Ann,5", "differ in unit"),
        ("Van,Capacity (kg),Cost (per km)|Ann,5,2", "no fixed cost"),
        ("Van,Capacity,Hours|Ann,5,8:00", "--vehicle-columns Hours=max_duration"),
    ],
)
def test_doubt_in_a_table_of_vehicles(read, vans, message):
    Path("vans.csv").write_text(vans.replace("|", "\n"))
    with pytest.raises(InputError, match=message):
        read("Weight (kg)//1/2", vehicles="vans.csv", speed=60)


def test_stops_times_and_vehicles_in_one_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "day.xlsx"
    for title, rows in {
        "vans": [["driver", "max kg", "max m3"], ["Ann", 3, None], ["Bob", 4, 5]],
        "stops": [["name", "kg", "m3"], ["D"], ["A", 1, 2], ["B", 3, 1]],
        "km": [[None, *"DAB"], ["D", 0, 1, 2], ["A", 1, 0, 3], ["B", 2, 3, 0]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    problem = nnopt.read(path, matrix=path, matrix_sheet="km", vehicles=path, capacity=[8, 9])
    assert problem.fleet.capacity.tolist() == [[3, 9], [4, 5]]
    assert nnopt.evaluate(problem, {"Bob": ["A", "B"]}).objective == 6


@pytest.mark.parametrize(
    ("vans", "cause"),
    [
        ("name,capacity/Ann,9/,9", "has no name"),
        ("name,capacity/Ann,9/Ann,9", "Ann"),
        ("name,capacity,count/Ann,9,1.5", "1.5 is not a number of vehicles"),
        ("name,capacity,available/Ann,9,perhaps", "column 'available'"),
        ("name,capacity,start lat/Ann,9,50", "lacks its other coordinate"),
        ("name,capacity,start x,start y/Ann,9,1,/Bo,9,1,1", "only one of its coordinates"),
        ("name,capacity,shift,shift start/Ann,9,8-17,9:00", "both in one column and in two"),
        ("name,capacity (l)/Ann,9", "differ in unit"),
    ],
)
def test_a_fault_in_the_vehicles_table_is_named(read, vans, cause):
    Path("vans.csv").write_text(vans.replace("/", "\n"), "utf-8")
    with pytest.raises(InputError, match=cause):
        read("weight (kg)//4/5", vehicles="vans.csv")
