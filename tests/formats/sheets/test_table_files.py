"""Workbooks, GeoJSON, OSRM's answers and other encodings give what the same CSV table gives."""

import json

import openpyxl
import pytest

from nnopt import InputError, evaluate, read

STOPS = [["name", "lat", "lon"], ["Zoë", 50.125, 8], ["Q", 51.5, 9.25], ["R", 49, 7.5]]
TIMES = [[None, "Zoë", "Q", "R"], ["Zoë", 0, 1.125, 9], ["Q", 9, 0, 2], ["R", 3, None, 0]]
STOPS_CSV = "name,lat,lon\nZoë,50.125,8\nQ,51.5,9.25\nR,49,7.5\n"


def content(problem):
    return problem.labels.names, problem.distances().tolist()


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "plain.csv").write_text(STOPS_CSV, "utf-8")
    return content(read(tmp_path / "plain.csv"))


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_the_one_sheet_that_holds_a_table_is_taken(workbook, expected):
    path = workbook(Notes=[["Ring twice"]], Stops=STOPS)
    assert content(read(path)) == content(read(path, decimal=",")) == expected
    assert read(path).reading.startswith("'Stops': stops")


def test_a_workbook_may_hold_both_the_stops_and_their_times(workbook, expected):
    path = workbook(Stops=STOPS, Times=TIMES)
    with pytest.raises(InputError, match=r"--sheet Stops.*--sheet Times"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'Monday'; choose from 'Stops', 'Times'"):
        read(path, sheet="Monday")
    assert content(read(path, sheet="stops")) == expected
    assert evaluate(read(path, matrix=path), ["Zoë", "Q", "R"]).objective == 6.125


def test_a_formula_without_a_value_does_not_forbid_an_edge(workbook):
    path = workbook(Times=[*TIMES[:3], ["R", 3, "=D3", 0]])
    with pytest.raises(InputError, match="row 4: '=D3' under 'Q' is not a number"):
        read(path)


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "as a workbook"), ("a.xls", "save it as")])
def test_what_is_no_workbook_is_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("name,x,y\n")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)


def feature(name, geometry, coordinates):
    shape = {"type": geometry, "coordinates": coordinates}
    return {"type": "Feature", "properties": {"name": name, "x": 1, "y": 2}, "geometry": shape}


@pytest.mark.parametrize("name", ["stops.geojson", "stops.json"])
def test_geojson_is_longitude_first(tmp_path, expected, name):
    features = [feature(stop, "Point", [lon, lat, 120]) for stop, lat, lon in STOPS[1:]]
    collection = {"type": "FeatureCollection", "features": features}
    features.append(feature("road", "LineString", [[8, 50], [9, 51]]))
    (tmp_path / name).write_text(json.dumps(collection))
    assert content(read(tmp_path / name)) == expected
    features.append(feature("park", "Polygon", []))
    (tmp_path / name).write_text(json.dumps(collection))
    with pytest.raises(InputError, match="feature 5: expected a Point, not 'Polygon'"):
        read(tmp_path / name)


def test_projected_geojson_is_flat(tmp_path):
    points = [feature("P", "Point", [400000, 5000]), feature("Q", "Point", [400003, 5004])]
    system = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::25832"}}
    text = json.dumps({"type": "FeatureCollection", "crs": system, "features": points})
    (tmp_path / "stops.geojson").write_text(text)
    assert read(tmp_path / "stops.geojson").distances()[0, 1] == 5


def test_an_osrm_table_is_one_way_and_null_forbids_an_edge(tmp_path):
    places = [{"name": "Main Street", "location": [lon, lat]} for _, lat, lon in STOPS[1:]]
    answer = {"code": "Ok", "sources": places, "destinations": places}
    answer["durations"] = [row[1:] for row in TIMES[1:]]
    path = tmp_path / "table.json"
    path.write_text(json.dumps(answer))
    assert evaluate(read(path), [0, 1, 2]).objective == 6.125
    assert not evaluate(read(path), [0, 2, 1]).feasible
    assert read(path).layout.points[0].tolist() == [50.125, 8]

    path.write_text(json.dumps(answer | {"distances": [[0, 7, 7], [7, 0, 7], [7, 7, 0]]}))
    with pytest.raises(InputError, match="--sheet durations"):
        read(path)
    assert evaluate(read(path, sheet="distances"), [0, 1, 2]).objective == 21

    for fault, cause in [
        ({"destinations": places[::-1]}, "the same places"),
        ({"durations": [[0, 1], [1, 0]]}, "a row and a column for each place"),
        ({"durations": 7}, "damaged"),
    ]:
        path.write_text(json.dumps(answer | fault))
        with pytest.raises(InputError, match=cause):
            read(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "mac-roman"])
def test_another_encoding_is_asked_for(tmp_path, expected, encoding):
    (path := tmp_path / "stops.csv").write_text(STOPS_CSV, encoding)
    with pytest.raises(InputError, match=r"encoding=.*--encoding"):
        read(path)
    assert content(read(path, encoding=encoding)) == expected

    (times := tmp_path / "times.csv").write_text(",Zoë,Q,R\nZoë,0,1,2\nQ,1,0,3\nR,2,3,0", encoding)
    with pytest.raises(InputError, match="--matrix-encoding"):
        read(tmp_path / "plain.csv", matrix=times)
    assert read(tmp_path / "plain.csv", matrix=times, matrix_encoding=encoding).size == 3
    assert read(path, matrix=times, encoding=encoding).size == 3


def test_every_text_format_takes_an_encoding(tmp_path):
    (path := tmp_path / "graph.clq").write_text("p edge 3 1\ne 1 2\n", "utf-16")
    assert read(path, encoding="utf-16").size == 3
    with pytest.raises(InputError, match="unknown encoding 'runes'"):
        read(path, encoding="runes")
    with pytest.raises(InputError, match="this is not ascii text"):
        read(path, encoding="ascii")
