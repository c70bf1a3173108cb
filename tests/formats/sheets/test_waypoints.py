"""OSRM's waypoints are compared with the stops, and its estimates and slips are named."""

import json

import numpy as np
import pandas as pd
import pytest

from nnopt import InputError, read

METRE = 1 / 111_195  # degrees of latitude
POINTS = np.array([[47.07, 15.44], [47.10, 15.40], [47.02, 15.47], [47.05, 15.35]])
MATRIX = np.array([[0, 60, 200, 40], [70, 0, 50, 300], [210, 80, 0, 90], [30, 310, 20, 0]])


@pytest.fixture
def answer(tmp_path):
    def answer(points=POINTS, moved=30.0, is_stated=True, **fields):
        """The table, with each point moved so many metres north to its road."""
        waypoints = [
            {"location": [lon, lat + metres * METRE]} | ({"distance": metres} if is_stated else {})
            for (lat, lon), metres in zip(points, np.broadcast_to(moved, 4).tolist(), strict=True)
        ]
        content = {"code": "Ok", "sources": waypoints, "destinations": waypoints}
        path = tmp_path / "table.json"
        path.write_text(json.dumps(content | {"durations": MATRIX.tolist()} | fields))
        return path

    return answer


@pytest.fixture
def load(tmp_path):
    def load(points, matrix, header="name,lat,lon\n", **options):
        rows = "".join(f"s{row},{a},{b}\n" for row, (a, b) in enumerate(points))
        (tmp_path / "stops.csv").write_text(header + rows)
        return read(tmp_path / "stops.csv", matrix=matrix, **options)

    return load


def part(rows):
    return MATRIX[np.ix_(rows, rows)].tolist()


@pytest.mark.parametrize("is_stated", [True, False])
@pytest.mark.parametrize(
    "rows", [[0, 1, 2, 3], [2, 0, 3, 1], [3, 1], [0, 2, 2, 1], [1, 0, 1, 3, 2]]
)
def test_stops_find_their_waypoints(load, answer, rows, is_stated):
    problem = load(POINTS[rows], answer(is_stated=is_stated))
    assert problem.distances().tolist() == part(rows)
    assert "joined by coordinates" in problem.reading


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("header", ["name,x,y\n", "", "name,szer,dlug\n"])
def test_coordinates_need_not_be_headed_as_degrees(load, answer, header, step):
    problem = load(POINTS[[2, 0, 3, 1], ::step], answer(), header)
    assert problem.distances().tolist() == part([2, 0, 3, 1])


def test_projected_coordinates_leave_it_to_the_rows(load, answer):
    assert "joined by row" in load(POINTS * 1e4, answer(), "name,x,y\n").reading


def test_neighbours_in_one_street_are_told_apart(load, answer):
    street = POINTS[0] + np.outer([0, 20, 40, 60], [METRE, 0])
    assert load(street[::-1], answer(street, 6.0)).distances().tolist() == part([3, 2, 1, 0])
    assert load(street, answer(street, [35.0, 5, 5, 5])).distances().tolist() == MATRIX.tolist()


def test_two_waypoints_at_one_spot_keep_their_rows(load, answer):
    points = POINTS[[0, 1, 1, 2]]
    assert load(points, answer(points)).distances().tolist() == MATRIX.tolist()


def test_a_fleet_takes_both_tables_by_place(load, answer):
    problem = load(POINTS[[2, 0, 3]], answer(distances=(9 * MATRIX).tolist()), vehicles=1)
    assert (problem.places.distances() / 9).tolist() == part([2, 0, 3])
    assert np.allclose(problem.durations.data * 60, part([2, 0, 3]))


def test_durations_go_by_coordinates_beside_a_matrix_that_goes_by_name(load, answer):
    names = ["s0", "s1", "s2", "s3"]
    matrix, rows = pd.DataFrame(MATRIX, names, names), [2, 0, 3, 1]
    problem = load(POINTS[rows], matrix, place_column="name", durations=answer(), vehicles=1)
    assert np.allclose(problem.durations.data * 60, part(rows))


@pytest.mark.parametrize("options", [{}, {"trust_coordinates": True}, {"name_column": "none"}])
def test_a_table_for_other_places_is_refused(load, answer, options):
    with pytest.raises(InputError, match=r"km from this stop.*--place-column none"):
        load(POINTS + 1, answer(), **options)
    with pytest.raises(InputError, match=r"line 6: the nearest .* 2.0 km from this stop"):
        load([*POINTS, POINTS[0] - [1970 * METRE, 0]], answer(), **options)
    with pytest.raises(InputError, match="latitude and longitude swapped"):
        load(POINTS, answer(POINTS[:, ::-1]), **options)
    assert load(POINTS + 1, answer(), place_column="none").distances().tolist() == MATRIX.tolist()


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_waypoint_far_from_its_stop_is_asked_about(load, answer, is_stated):
    path, rows = answer(moved=[30.0, 2500, 30, 30], is_stated=is_stated), [3, 1, 0, 2]
    with pytest.raises(InputError, match=r"2.5 km.*--trust-coordinates"):
        load(POINTS[rows], path)
    assert load(POINTS[rows], path, trust_coordinates=True).distances().tolist() == part(rows)
    assert load(POINTS[[0, 2]], path).size == 2


def test_a_table_alone_is_asked_about_its_far_waypoint(answer):
    path = answer(moved=[30.0, 30, 8000, 30])
    with pytest.raises(InputError, match=r"stop 3 by 8.0 km.*--trust-coordinates"):
        read(path)
    assert read(path, trust_coordinates=True).size == 4


def test_slips_and_estimates_are_named(load, answer):
    cells = MATRIX.astype(float)
    cells[0, 3] = -4.2
    path = answer(durations=cells.tolist(), fallback_speed_cells=[[1, 2], [2, 1]])
    for problem in read(path), load(POINTS, path):
        assert problem.distances()[0].tolist() == [0, 60, 200, 0]
        assert "1 cell of negative durations taken as 0" in problem.reading
        assert "2 cells estimated without a road (fallback_speed_cells)" in problem.reading
    cells[0, 3] = -5000
    with pytest.raises(InputError, match=r"-5000.0 from waypoint 1 to 4"):
        read(answer(durations=cells.tolist()))


def depot_row(load, matrix, **options):
    """The matrix's row from the depot, which is the first point, to the stops at the others."""
    problem = load(POINTS[1:], matrix, depot=POINTS[0], vehicles=1, **options)
    return problem.places.distances()[3, :3].tolist()


def test_a_depot_allows_for_the_distance_that_osrm_states(load, answer):
    assert depot_row(load, answer(moved=[800, 30, 30, 30])) == MATRIX[0, 1:].tolist()


@pytest.mark.parametrize(
    ("is_stated", "cause"), [(True, "OSRM moved the stop 'Depot'"), (False, "km from 'Depot'")]
)
def test_a_depot_far_from_its_waypoint_is_asked_about(load, answer, is_stated, cause):
    matrix = answer(moved=[1500, 30, 30, 30], is_stated=is_stated)
    with pytest.raises(InputError, match=f"{cause}.*--trust-coordinates"):
        depot_row(load, matrix)
    assert depot_row(load, matrix, trust_coordinates=True) == MATRIX[0, 1:].tolist()


def test_a_depot_takes_no_far_waypoint_of_a_stop(load, answer):
    with pytest.raises(InputError, match="no row for 'Depot'"):
        load(POINTS, answer(), depot="47.08,15.44", vehicles=1, trust_coordinates=True)


def test_other_numbers_under_unknown_headings_leave_it_to_the_rows(load, answer):
    problem = load([[1.5, 0.2], [2.5, 0.7], [8.1, 0.1], [3.2, 0.9]], answer(), "name,a,b\n")
    assert problem.distances().tolist() == MATRIX.tolist()


def test_a_replaced_stop_is_no_rounded_one(load, answer):
    shift = np.array([0, 600 * METRE])
    assert load(POINTS + shift, answer()).distances().tolist() == MATRIX.tolist()
    replaced = [*POINTS[:3], POINTS[3] + shift]
    with pytest.raises(InputError, match=r"line 5: .* 0.4 km from this stop.*--trust-coordinates"):
        load(replaced, answer())
    assert load(replaced, answer(), trust_coordinates=True).distances().tolist() == MATRIX.tolist()
