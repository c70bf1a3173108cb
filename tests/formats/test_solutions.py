"""Reading solutions: our own files, other solvers' files, stated costs, and mending."""

import itertools
import json

import numpy as np
import pytest

import nnopt
from nnopt import TSP, InputError, read_solution, write_solution

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SUFFIXES = ["csv", "tsv", "xlsx", "gpx", "geojson", "json", "tour", "txt", "csv.gz"]
BY_NAME = [suffix for suffix in SUFFIXES if suffix != "tour"]
CORNERS = TSP.from_points([(0, 0), (30, 40), (30, 0), (0, 40)], "EUC_2D", labels=range(1, 5))
AROUND = [0, 2, 1, 3]  # of length 140


@pytest.fixture
def save(tmp_path):
    def save(text, name="route.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def on_a_circle(hours, **ends):
    """Stops named by their hour on a clock face. The shortest tour follows the hours."""
    angles = np.array(hours) * np.pi / 6
    points = np.column_stack([50 + np.cos(angles), 8 + np.sin(angles)])
    return TSP.from_points(points, "haversine", labels=[f"h{hour}" for hour in hours], **ends)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "names",
    [
        None,
        range(1, 4),
        [2, 0, 1],
        ["3", "1", "2"],
        ["1 2", "2 3", "3 1"],
        ["a;b", "c;d", "e;f"],
        ["a, b", 'the "c"', "d\te"],
        ["=1+1", "-x", "@y"],
        ["007", "1e3", "1.0"],
        ["stop", "TOUR_SECTION", "[1]"],
        ["two\nlines", "bell\x07", "Zoë"],
        [(0, 0), (0, 1), (1, 1)],
    ],
    ids=repr,
)
def test_every_route_file_reads_back(tmp_path, names, suffix):
    problem = TSP.from_points([(50, 8), (51, 8), (51, 9)], "haversine", labels=names)
    write_solution(problem, np.array([1, 2, 0]), tmp_path / f"r.{suffix}")
    assert read_solution(problem, tmp_path / f"r.{suffix}").tolist() == [1, 2, 0]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "txt", "tour"])
@pytest.mark.parametrize(
    "stops",
    [
        "x,y\n1,0\n2,0\n3,4\n",
        "rank,id,x,y\n1,3,1,0\n2,1,2,0\n3,2,3,4\n",
        "name;x;y\na;0,5;0\nb;1,25;0\nc;3;4\n",
        ",a,b,c\na,0,1,\nb,8,0,2\nc,3.5,7,0\n",
    ],
)
def test_the_route_of_a_table_reads_back(save, tmp_path, stops, suffix):
    problem = nnopt.read(save(stops, "stops.csv"))
    write_solution(problem, np.array([1, 2, 0]), tmp_path / f"r.{suffix}")
    assert read_solution(problem, tmp_path / f"r.{suffix}").tolist() == [1, 2, 0]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "txt"])
def test_values_read_back(tmp_path, suffix):
    problem = nnopt.QUBO(np.eye(3), labels=["=a", "b;\x07c", 7])
    write_solution(problem, [1, 0, 1], tmp_path / f"x.{suffix}")
    assert read_solution(problem, tmp_path / f"x.{suffix}").tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "text",
    ["b, c\r\n\r\nZoë\r\n a \r\n", 'Monday\nSTOP\n"b, c"\nZoë\na\n', '["b, c", "Zoë", "a"]'],
)
def test_names_as_people_list_them(save, text):
    problem = TSP.from_points(np.eye(3), labels=["a", "b, c", "Zoë"])
    assert read_solution(problem, save(text)).tolist() == [1, 2, 0]
    path = save(text, encoding="cp1252")
    assert read_solution(problem, path, encoding="cp1252").tolist() == [1, 2, 0]
    with pytest.raises(InputError, match=r"encoding=.*--solution-encoding"):
        read_solution(problem, path)


@pytest.mark.parametrize(
    "text",
    [
        "4\n0 2 1 3 \n",  # Concorde
        "4 4\n0 2 30\n2 1 40\n1 3 30\n3 0 40\n",  # linkern
        "NAME : t.140.tour\nCOMMENT : Length = 140\nCOMMENT : Found by LKH, 7 Jan 2008\n"
        "TYPE : TOUR\nDIMENSION : 4\nTOUR_SECTION\n1\n3\n2\n4\n-1\nEOF\n",
        "0 2 1 3",
        "1\n3\n2\n4\n",
    ],
)
@pytest.mark.parametrize("name", ["t.sol", "t.tour", "t"])
def test_other_solvers_tours(save, text, name):
    assert read_solution(CORNERS, save(text, name)).tolist() == AROUND


def test_concordes_count_is_no_city(save):
    assert read_solution(CORNERS, save("3 0 2 1")).tolist() == [3, 0, 2, 1]
    for text in "3\n0 2 1\n", "5\n0 2 1 3 4\n":
        with pytest.raises(InputError, match=r"count is ., but the problem has 4"):
            read_solution(CORNERS, save(text, "t.sol"))
    with pytest.raises(InputError, match="do not follow one another"):
        read_solution(CORNERS, save("4 4\n0 2 30\n2 1 40\n1 0 50\n3 0 40\n"))


@pytest.mark.parametrize(
    "text",
    [
        "COMMENT : Length = 139\nTOUR_SECTION\n1 3 2 4 -1",
        "COMMENT : Optimal tour for t4 (139)\nTOUR_SECTION\n1 3 2 4 -1",
        "LENGTH: 139\nTOUR_SECTION\n1 3 2 4 -1",
        "4 4\n0 2 29\n2 1 40\n1 3 30\n3 0 40\n",
        '{"objective": 139, "solution": [0, 2, 1, 3]}',
        "stop,total\n1,30\n3,70\n2,100\n4,139\n",
    ],
)
def test_a_stated_length_is_checked_unless_the_tour_is_a_start(save, text):
    with pytest.warns(UserWarning, match="stated length 139 differs from 140"):
        assert read_solution(CORNERS, save(text)).tolist() == AROUND
    assert read_solution(CORNERS, save(text), mend=True).tolist() == AROUND


@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix != "txt"])
def test_our_own_files_notice_that_a_stop_has_moved(tmp_path, suffix):
    before = on_a_circle([0, 3, 6])
    after = TSP.from_points(before.points * 1.001, "haversine", labels=before.labels.names)
    write_solution(before, [0, 1, 2], tmp_path / f"r.{suffix}")
    with pytest.warns(UserWarning, match="stated length .* differs"):
        assert read_solution(after, tmp_path / f"r.{suffix}").tolist() == [0, 1, 2]


def test_a_stated_cost_may_be_rounded(save):
    triangle = TSP.from_points([(0, 0), (1, 0), (0, 1)])
    read_solution(triangle, save("COMMENT: length 3.41\nTOUR_SECTION\n1 2 3"))
    with pytest.warns(UserWarning, match=r"3\.42 differs from 3\.4142"):
        read_solution(triangle, save("COMMENT: length 3.42\nTOUR_SECTION\n1 2 3"))
    with pytest.warns(UserWarning, match="energy 1 differs from 2"):
        read_solution(nnopt.QUBO(np.eye(2)), save('{"objective": 1, "solution": [1, 1]}'))


def test_json_is_not_read_by_position_after_the_rows_have_moved(tmp_path):
    write_solution(on_a_circle([0, 3, 6, 9]), [0, 1, 2, 3], tmp_path / "r.json")
    with pytest.raises(InputError, match="mend=True"):
        read_solution(on_a_circle([0, 6, 3, 9]), tmp_path / "r.json")


@pytest.mark.parametrize("suffix", BY_NAME)
def test_mending_keeps_the_old_order_and_puts_new_stops_between_their_neighbours(tmp_path, suffix):
    before, after = on_a_circle([0, 8, 2, 6, 4, 10]), on_a_circle([9, 0, 8, 6, 4, 10, 5])
    path = tmp_path / f"r.{suffix}"
    write_solution(before, ["h0", "h2", "h4", "h6", "h8", "h10"], path)
    with pytest.warns(UserWarning, match="5 kept, 1 dropped, 2 inserted"):
        order = read_solution(after, path, mend=True)
    assert after.labeled(order) == ["h0", "h4", "h5", "h6", "h8", "h9", "h10"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_stops_without_names_are_mended_by_their_cells(save, tmp_path, suffix):
    before = nnopt.read(save("x,y\n0,0\n9.50,9\n5,0\n9,0\n0,9\n", "stops.csv"))
    write_solution(before, np.array([0, 2, 3, 1, 4]), tmp_path / f"r.{suffix}")
    after = nnopt.read(save("x,y\n0,5\n0,0\n9.50,9\n9,0\n0,9\n", "stops.csv"))
    with pytest.warns(UserWarning, match="4 kept, 1 dropped, 1 inserted"):
        order = read_solution(after, tmp_path / f"r.{suffix}", mend=True)
    assert order.tolist() == [1, 3, 2, 4, 0]


@pytest.mark.parametrize(
    ("closed", "start", "end"),
    [(True, None, None), (False, None, None), (False, 0, 4), (False, 5, 4)],
)
def test_a_new_stop_goes_to_the_best_place(save, closed, start, end):
    random = np.random.default_rng(0)
    for _ in range(20):
        matrix = random.integers(1, 99, (6, 6)).astype(float)
        matrix[random.integers(5), 5] = np.inf
        problem = TSP.from_matrix(matrix, closed, start, end)
        choices = [nnopt.evaluate(problem, np.insert(np.arange(5), at, 5)) for at in range(6)]
        best = min(choice.objective for choice in choices if choice.feasible)
        with pytest.warns(UserWarning, match="1 inserted"):
            found = nnopt.evaluate(problem, read_solution(problem, save("1 2 3 4 5"), mend=True))
        assert (found.feasible, found.objective) == (True, best)


def test_a_tour_of_row_numbers_says_what_it_cannot_know(tmp_path):
    write_solution(on_a_circle([0, 3, 6]), [0, 1, 2], tmp_path / "r.tour")
    after = on_a_circle([0, 3, 6, 9])
    with pytest.raises(InputError, match="DIMENSION is 3"):
        read_solution(after, tmp_path / "r.tour")
    with pytest.warns(UserWarning, match="counts the rows|1 inserted") as warned:
        assert read_solution(after, tmp_path / "r.tour", mend=True).tolist() == [0, 1, 2, 3]
    assert len(warned) == 2


@pytest.mark.parametrize(
    ("text", "name", "mend", "cause"),
    [
        ("h0\nh3\nh7\n", "r.txt", False, "line 3: there is no city 'h7'"),
        ("a\nb\n", "r.txt", True, "none of this problem's stops"),
        ("<gpx", "r.gpx", False, "not valid GPX"),
        ("<gpx/>", "r.gpx", False, "expected a route or waypoints"),
        (json.dumps({"features": [7]}), "r.geojson", False, "points with the property 'stop'"),
        ("h0", "r.xlsx", False, "cannot be read as a workbook"),
        ("<html>", "r.html", False, "cannot be read back"),
    ],
)
def test_what_holds_no_route_is_refused(save, text, name, mend, cause):
    with pytest.raises(InputError, match=cause):
        read_solution(on_a_circle([0, 3, 6]), save(text, name), mend=mend)


def test_mending_refuses_to_build_a_large_tour(save):
    with pytest.raises(InputError, match="too many to insert"):
        read_solution(TSP.from_points(np.zeros((10_000, 2))), save("1 2 3"), mend=True)


def test_a_sln_is_read_the_way_that_gives_its_cost(save):
    flow, distance = np.random.default_rng(2).integers(0, 50, (2, 4, 4))
    problem = nnopt.QAP(flow, distance)
    for places in itertools.permutations(range(4)):
        cost = sum(flow[i, j] * distance[places[i], places[j]] for i, j in np.ndindex(4, 4))
        for listed in places, [places.index(place) for place in range(4)]:
            path = save(f"4 {cost}\n{' '.join(str(n + 1) for n in listed)}\n", "a.sln")
            assert tuple(read_solution(problem, path)) == places
    with pytest.warns(UserWarning, match="stated cost 1 differs"):
        assert read_solution(problem, save("4 1\n2 3 4 1\n", "a.sln")).tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "txt", "sol"])
@pytest.mark.parametrize(
    "names",
    [
        ["a;1", "b;2", "c;3", "d"],
        ["a|1", "b|2", "c\t3", "d|4"],
        [3.0, 1.0, 0.0, 2.0],
        [3, 1, 0, 2],
        ["1 2", "2 3", "3 4", "4 1"],
        ["01067", "007", "7", "-1"],
        ["Main St\r\nRear", "b", "c", "d"],
    ],
)
def test_odd_names_are_read_back_for_every_kind_of_problem(names, suffix, tmp_path):
    matrix, path = CORNERS.distances(), tmp_path / f"answer.{suffix}"
    for problem, solution in (
        (TSP.from_matrix(matrix, labels=names), [1, 3, 0, 2]),
        (nnopt.QAP(matrix, matrix, facilities=names, locations=names[::-1]), [1, 3, 0, 2]),
        (nnopt.MaxCut(matrix, labels=names), [1, 0, 0, 0]),
    ):
        write_solution(problem, np.array(solution), path)
        assert read_solution(problem, path).tolist() == solution


def test_names_that_a_file_cannot_tell_apart_are_refused(tmp_path):
    problem = TSP.from_matrix(CORNERS.distances(), labels=["a", "a ", "b", "c"])
    for suffix in "txt", "json":
        write_solution(problem, AROUND, tmp_path / f"route.{suffix}")
    with pytest.raises(InputError, match="'a' and 'a ' look the same"):
        read_solution(problem, tmp_path / "route.txt")
    assert read_solution(problem, tmp_path / "route.json").tolist() == AROUND


def test_json_goes_by_name_after_the_variables_moved(tmp_path):
    before, after = (nnopt.QUBO(np.zeros((3, 3)), labels=names) for names in ("abc", "cab"))
    write_solution(before, [1, 0, 0], tmp_path / "x.json")
    assert read_solution(after, tmp_path / "x.json", mend=True).tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="mend=True"):
        read_solution(after, tmp_path / "x.json")


def test_a_json_list_may_hold_the_cities_numbers(save):
    for listed in CORNERS.labeled(AROUND), AROUND:
        assert read_solution(CORNERS, save(json.dumps(listed), "x.json")).tolist() == AROUND


@pytest.mark.parametrize("suffix", ["tour", "json", "gpx"])
def test_a_start_that_counts_rows_warns_once_they_are_sorted(suffix, tmp_path):
    points, path = on_a_circle(range(12)).points, tmp_path / f"route.{suffix}"
    before = TSP.from_points(points, "haversine")
    write_solution(before, range(12), path)
    assert read_solution(before.with_ends(False), path, mend=True).tolist() == list(range(12))
    after = TSP.from_points(points[np.argsort(points[:, 0])], "haversine")
    with pytest.warns(UserWarning, match="counts the rows"):
        read_solution(after, path, mend=True)


@pytest.mark.parametrize("text", ["0 2 1 3\n", "4\n0 2 1 3\n"])
def test_cities_from_zero_keep_their_order_when_one_is_added(text, save):
    more = TSP.from_points([*CORNERS.points, (15, 0)])
    with pytest.warns(UserWarning, match="4 kept, 0 dropped, 1 inserted"):
        assert read_solution(more, save(text), mend=True).tolist() == [0, 4, 2, 1, 3]


def test_a_falling_total_states_the_length_in_its_last_row(tmp_path):
    problem = TSP.from_matrix(-CORNERS.distances())
    write_solution(problem, AROUND, tmp_path / "route.csv")
    assert read_solution(problem, tmp_path / "route.csv").tolist() == AROUND


@pytest.mark.parametrize(
    ("kind", "numbers", "names", "positions"),
    [
        ("tour", [0, 1, 2], ["0", "1", "2"], [1, 2, 0]),
        ("fleet", [[0], [1]], [["0"], ["1"]], [-1, 1, -2, 2]),
        ("assignment", [0, 1, 2], ["0", "1", "2"], [1, 2, 0]),
    ],
)
def test_json_numbers_that_may_be_names_are_asked_about(save, kind, numbers, names, positions):
    problem = {
        "tour": TSP.from_points(np.eye(3), labels=[2, 0, 1]),
        "fleet": nnopt.Routing.from_points(np.eye(3), labels=[2, 0, 1]),
        "assignment": nnopt.QAP(np.eye(3), np.eye(3), locations=[2, 0, 1]),
    }[kind]
    with pytest.raises(InputError, match=r'each in quotes; for positions, use the "solution"'):
        read_solution(problem, save(json.dumps(numbers), "r.json"))
    for settled in names, {"solution": positions}:
        assert read_solution(problem, save(json.dumps(settled), "r.json")).tolist() == positions
