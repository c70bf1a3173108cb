"""What `write_solution` writes, read with other libraries."""

import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest

import nnopt
from nnopt import TSP, InputError, write_solution
from nnopt.formats.solutions import check_solution_path

NAMES = ["<script>x</script>", "{{7*7}} {% if %} {#", "`${x}` \\n", "=1+1", "$x$ &amp;", "#N/A"]
PLACES = [(52.5, 13.4), (48.1, 11.6), (53.6, 10), (50.9, 7), (51.3, 12.4), (50.1, 8.7)]
ORDER = [0, 2, 3, 5, 1, 4]
VISITED = [NAMES[stop] for stop in ORDER]


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "stops.csv").write_bytes(text.encode())
        return nnopt.read(tmp_path / "stops.csv")

    return load


@pytest.fixture
def towns():
    problem = TSP.from_points(PLACES, "haversine", labels=NAMES)
    problem.name = "</title>{{7*7}}"
    return problem


def cells(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


def test_a_route_gives_the_rows_back_with_every_leg_and_a_running_total(load, tmp_path):
    problem = load("\ufeffName;X;Y;leg\n=1+1;0;0;@a\nB;-1,5;0;\n-C;-1,5;2;007\n")
    write_solution(problem, [0, 2, 1], tmp_path / "route.csv")
    assert (tmp_path / "route.csv").read_text("utf-8").splitlines() == [
        "\ufeffName;X;Y;leg;visit;next_stop;new_leg;total",
        "'=1+1;0;0;'@a;1;'-C;2,5;2,5",
        "'-C;-1,5;2;007;2;B;2,0;4,5",
        "B;-1,5;0;;3;'=1+1;1,5;6,0",
    ]


def test_an_open_route_has_no_return(load, tmp_path):
    path = load("name,x,y\na,0,0\nb,3,4\n").with_ends(closed=False)
    write_solution(path, [1, 0], tmp_path / "route.csv")
    rows = csv.DictReader((tmp_path / "route.csv").read_text().splitlines())
    found = [(row["next_stop"], float(row["leg"]), float(row["total"])) for row in rows]
    assert found == [("a", 5, 5), ("", 0, 5)]


def test_a_workbook_has_numbers_as_numbers_and_codes_as_text(load, tmp_path):
    problem = load("name;x;y;zip;note\n1;0;0;01067;=A1\n2;-1,5;0;80331;\n3;-1,5;2;20095;a\x07b\n")
    write_solution(problem, np.array([0, 2, 1]), tmp_path / "route.xlsx")
    rows = cells(tmp_path / "route.xlsx")
    assert [[cell.value for cell in row] for row in rows] == [
        ["name", "x", "y", "zip", "note", "visit", "next_stop", "leg", "total"],
        ["1", 0, 0, "01067", "=A1", 1, "3", 2.5, 2.5],
        ["3", -1.5, 2, "20095", "a b", 2, "2", 2, 4.5],
        ["2", -1.5, 0, "80331", None, 3, "1", 1.5, 6],
    ]
    assert {cell.data_type for row in rows for cell in row} == {"s", "n"}


def test_names_stay_text_in_the_workbook_of_any_problem(towns, tmp_path):
    write_solution(towns, ORDER, tmp_path / "route.xlsx")
    write_solution(nnopt.QUBO(np.eye(6), labels=VISITED), [1] * 6, tmp_path / "bits.xlsx")
    for name in "route.xlsx", "bits.xlsx":
        first = [(row[0].value, row[0].data_type) for row in cells(tmp_path / name)[1:]]
        assert first == [(stop, "s") for stop in VISITED]


@pytest.mark.parametrize("closed", [True, False])
def test_gpx_has_waypoints_and_a_route(towns, tmp_path, closed):
    write_solution(towns.with_ends(closed), ORDER, tmp_path / "route.gpx")
    root = ElementTree.parse(tmp_path / "route.gpx").getroot()
    assert root.tag == "{http://www.topografix.com/GPX/1/1}gpx"
    for tag, stops in ("{*}wpt", ORDER), ("{*}rte/{*}rtept", ORDER + ORDER[:closed]):
        found = [
            (point.findtext("{*}name"), (float(point.get("lat")), float(point.get("lon"))))
            for point in root.findall(tag)
        ]
        assert found == [(NAMES[stop], PLACES[stop]) for stop in stops]


def test_geojson_is_longitude_first_and_cut_at_the_date_line(load, tmp_path):
    problem = load("name,lat,lon\nSuva,-18,178\nApia,-14,188\n")
    write_solution(problem, [0, 1], tmp_path / "route.geojson")
    line, *stops = json.loads((tmp_path / "route.geojson").read_text())["features"]
    assert [stop["geometry"]["coordinates"] for stop in stops] == [[178, -18], [-172, -14]]
    assert [stop["properties"]["name"] for stop in stops] == ["Suva", "Apia"]
    assert stops[1]["properties"]["total_km"] == line["properties"]["length"]
    parts = line["geometry"]["coordinates"]
    assert np.allclose(parts[0], [[178, -18], [180, -17.2]])
    assert np.allclose(parts[1], [[-180, -17.2], [-172, -14], [-180, -17.2]])


class Page(HTMLParser):
    """The text in each kind of element, and the addresses of scripts and style sheets."""

    def __init__(self, path):
        super().__init__()
        self.texts, self.links, self.tag = {}, [], None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self.tag, []).append(data)

    def places(self):
        script = self.texts["script"][-1]
        return json.loads(script[script.rindex("[[") : script.rindex("]]") + 2])


def test_the_page_lists_numbered_names_as_text(towns, tmp_path):
    write_solution(towns, ORDER, tmp_path / "route.html")
    page = Page(tmp_path / "route.html")
    assert page.texts["td"][::3] == list("1234561")
    assert page.texts["td"][1::3] == [*VISITED, VISITED[0]]
    assert page.texts["td"][-1] == f"{nnopt.evaluate(towns, ORDER).objective:,.1f} km"
    assert page.texts["title"] == page.texts["h1"] == [towns.name]
    assert not any(name in script for name in NAMES for script in page.texts["script"])
    assert page.places() == [list(PLACES[stop]) for stop in [*ORDER, 0]]
    assert [link.rpartition("/")[2] for link in page.links] == ["leaflet.js", "leaflet.css"]


def test_a_page_crosses_the_date_line_and_shows_flat_points_without_tiles(tmp_path):
    islands = TSP.from_points([(-18, 178), (-14, -172)], "haversine", closed=False)
    write_solution(islands, [0, 1], tmp_path / "map.html")
    assert Page(tmp_path / "map.html").places() == [[-18, 178], [-14, 188]]
    flat = TSP.from_points([(1000, 0), (1400, 100)], closed=False)
    write_solution(flat, [0, 1], tmp_path / "map.html")
    assert Page(tmp_path / "map.html").places() == [[0, 0], [64, 256]]
    assert "tileLayer" not in (tmp_path / "map.html").read_text()


def test_writing_opens_no_socket(towns, tmp_path, monkeypatch):
    for name in "socket.connect", "getaddrinfo":
        monkeypatch.setattr(f"socket.{name}", lambda *_: pytest.fail("a connection"))
    for suffix in "html", "gpx", "xlsx":
        write_solution(towns, ORDER, tmp_path / f"route.{suffix}")
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("problem", "name", "cause"),
    [
        (TSP.from_points([(0, 0), (1, 1)]), "a.gpx", "latitude and longitude"),
        (TSP.from_points([(0, 0), (1, 1)]), "a.geojson", "latitude and longitude"),
        (TSP.from_points([(0, 0), (1, 1)]), "a.kml", "cannot be saved as .kml"),
        (TSP.from_matrix([[0, 1], [1, 0]]), "a.html", "needs stops with coordinates"),
        (TSP.from_points(np.zeros((20_001, 2))), "a.html", "up to 20,000 stops"),
        (TSP.from_points(np.zeros((2**20, 2))), "a.xlsx", "up to 1,048,575 rows"),
        (nnopt.QUBO(np.eye(2)), "a.html", "is for tours"),
    ],
)
def test_a_format_that_does_not_suit_is_refused_before_solving(tmp_path, problem, name, cause):
    with pytest.raises(InputError, match=cause):
        check_solution_path(problem, tmp_path / name)


@pytest.mark.parametrize("order", [[], [0, 6], [-1, 0]])
def test_what_is_no_route_is_not_written(towns, tmp_path, order):
    with pytest.raises(InputError, match="positions from 0 to 5"):
        write_solution(towns, order, tmp_path / "route.csv")
