import gzip

import numpy as np
import pytest

from nnopt import InputError, evaluate
from nnopt.formats import text as text_files
from nnopt.formats.catalogue import entries
from nnopt.formats.reading import read
from nnopt.formats.solutions import read_solution, write_solution
from nnopt.formats.writing import write
from nnopt.geometry.distance import RULES, distances
from nnopt.problems.tour.problem import TSP

POINTS = (
    "NAME: t\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\n"
    "NODE_COORD_SECTION\n1 0 0\n2 30 0\n3 30 40\nEOF\n"
)
MATRIX = "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="p.tsp"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def all_distances(problem):
    cities = np.arange(problem.size)
    return distances(problem.metric, cities[:, None], cities)


@pytest.mark.filterwarnings("error::UserWarning", "ignore:.*tsp225.*3919 differs from 3916")
def test_every_tsplib_file_loads_and_every_optimal_tour_has_its_published_length(data):
    tours = 0
    for entry in (entry for entry in entries() if entry.set == "tsplib"):
        problem = read(data / entry.file)
        assert (problem.size, problem.rule) == (entry.size, entry.kind)
        assert problem.fingerprint() == entry.fingerprint
        if (tour := data / "tsplib" / f"{entry.name}.opt.tour").exists():
            checked = evaluate(problem, read_solution(problem, tour))
            assert (checked.objective, checked.gap_percent) == (entry.best, 0)
            tours += 1
    assert tours == 33


@pytest.mark.parametrize(
    ("name", "length"),
    [("pcb442", 221440), ("att532", 309636), ("gr666", 423710), ("ali535", 3370080)],
)
def test_the_check_values_of_the_tsplib_paper(data, name, length):
    problem = read(data / "tsplib" / f"{name}.tsp")
    assert evaluate(problem, range(problem.size)).objective == length


@pytest.mark.parametrize(
    "content",
    [
        POINTS.replace("EOF\n", "").strip(),
        POINTS.replace(": ", " : ").replace("\n", " \r\n\r\n"),
        POINTS.replace(": ", " ").replace(" ", "\t").replace("\n", "\r"),
        POINTS.lower(),
        "\ufeff" + POINTS,
        "My cities\nCOMMENT: one\nCOMMENT: DIMENSION: 9\n" + POINTS,
        "COMMENT: Grötschel\n".encode("latin-1") + POINTS.encode(),
        POINTS.replace("TSP", "TSP (M.~Hofmeister)\nEDGE_WEIGHT_FORMAT: FUNCTION"),
        POINTS.replace("2 30 0", "  002 3.0e+01 -0.0").replace("SECTION", "SECTION:"),
        POINTS.replace("1 0 0\n2 30 0", "2 30 0\n1 0 0"),
        POINTS + "anything after the end\n7\n",
    ],
)
def test_files_in_the_wild(saved, content):
    problem = read(saved(content))
    assert problem.points.tolist() == [[0, 0], [30, 0], [30, 40]]
    assert problem.labeled(np.arange(3)) == [1, 2, 3]


def test_gzip_and_a_suffix_that_says_nothing(saved):
    assert read(saved(gzip.compress(POINTS.encode()), "p.tsp.gz")).name == "p"
    assert read(saved(POINTS, "p.txt")).size == 3
    assert read(saved(POINTS, "p.csv"), format="tsplib").size == 3


@pytest.mark.parametrize(
    ("layouts", "numbers"),
    [
        (["FULL_MATRIX"], "9999 5 6 8 5 9999 7 9\n6 7 1e20 4 8 9 4 0"),
        (["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], "0 5 0 6 7 0 8 9 4 0"),
        (["LOWER_ROW", "UPPER_COL"], "5 6 7 8 9 4"),
        (["UPPER_DIAG_ROW", "LOWER_DIAG_COL"], "0 5 6 8 0 7 9 0 4 0"),
        (["UPPER_ROW", "LOWER_COL"], "5 6 8\n7 9\n4"),
    ],
)
def test_matrix_layouts(saved, layouts, numbers):
    expected = [[0, 5, 6, 8], [5, 0, 7, 9], [6, 7, 0, 4], [8, 9, 4, 0]]
    for layout in layouts:
        assert all_distances(read(saved(MATRIX.format(layout, numbers)))).tolist() == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (POINTS.encode("utf-16"), "not UTF-8"),
        (POINTS[:-13], "line 5: DIMENSION is 3, but the section lists 2"),
        (POINTS[:-8], "line 8: expected 3 numbers, found 2"),
        (POINTS[:40], "EDGE_WEIGHT_TYPE"),
        (POINTS.replace("30 40", "nan 40"), "line 8: 'nan' is not a finite number"),
        (POINTS.replace("30 40", "30,5 40"), "line 8: '30,5'"),
        (POINTS.replace("3 30", "2 30"), "line 8: city 2 occurs twice"),
        (POINTS.replace("3 30", "2.5 30"), "line 8: a city's number must be a whole number"),
        (POINTS.replace("3 30", "x 30"), "line 8: expected numbers"),
        (POINTS.replace(": 3", ": 1000000000000"), "line 3: 1,000,000,000,000 cities are too many"),
        (POINTS.replace(": 3", ": three"), "line 3: DIMENSION must be a whole number"),
        (POINTS.replace("EUC_2D", "XRAY1"), "line 4: EDGE_WEIGHT_TYPE 'XRAY1' is unknown"),
        (POINTS.replace("TSP", "CVRP"), "line 2: TYPE 'CVRP' is stated, but there is no DEMAND"),
        (POINTS.replace("TSP", "CTSP"), "line 2: TYPE 'CTSP'"),
        (POINTS.replace("EOF", "DEPOT_SECTION\n1"), "'DEPOT_SECTION' is not supported"),
        (POINTS.replace("EOF", "FIXED_EDGES_SECTION\n1 4\n-1"), "no city 4"),
        (POINTS.replace("NODE_COORD_SECTION\n", ""), "line 5: numbers outside a section"),
        (MATRIX.format("UPPER_ROW", "1 2 3"), "takes 6 numbers, not 3"),
        (MATRIX.format("UPPER_ROW", "1 2 3 4 5 99999999999999999999"), r"2\^53"),
        ("TYPE: TSP\n" + MATRIX.format("FULL_MATRIX", "1 2 3 4 " * 4), "write TYPE: ATSP"),
    ],
)
def test_bad_files_are_refused_with_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(saved(content))
    assert str(refusal.value).count("p.tsp") == 1


def test_a_fault_far_into_a_file_is_placed_on_its_line(saved):
    rows = "1 123456.789 987654.321\n" * 100_000
    with pytest.raises(InputError, match="line 100006: '4O'"):
        read(saved(POINTS.replace("1 0 0\n", rows + "1 4O 0\n")))


def test_the_size_limit_holds_for_what_a_gzip_unpacks_to(saved, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(InputError, match="larger than the limit"):
        read(saved(gzip.compress(b" " * 5_000_000), "p.tsp.gz"))


@pytest.mark.parametrize("rule", [*RULES, "symmetric", "asymmetric"])
def test_writing_then_reading_changes_no_distance(tmp_path, rule):
    random = np.random.default_rng(1)
    if rule in RULES:
        points = random.uniform(-80, 80, (7, RULES[rule].dimensions or 2))
        problem = TSP.from_points(points, rule, fixed_edges=[(0, 3)])
    else:
        matrix = np.where(random.random((7, 7)) < 0.2, np.inf, random.random((7, 7)))
        problem = TSP.from_matrix(matrix + matrix.T if rule == "symmetric" else matrix)
    write(problem, tmp_path / "p.tsp.gz")
    again = read(tmp_path / "p.tsp.gz")
    assert np.array_equal(all_distances(again), all_distances(problem))
    assert np.array_equal(again.fixed_edges, problem.fixed_edges)


def test_what_tsplib_cannot_hold_is_not_written(tmp_path):
    with pytest.raises(InputError, match="closed tours only"):
        write(TSP.from_points([(0, 0), (1, 1)], closed=False), tmp_path / "p.tsp")
    with pytest.raises(InputError, match="only be written as a matrix"):
        write(TSP.from_points(np.zeros((5000, 2))), tmp_path / "p.tsp")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "content",
    ["TYPE : TOUR\nTOUR_SECTION\n1 3\n2 -1\n-1\nEOF", "1\n3\n2\n", "1, 3, 2", "[0, 2, 1]"],
)
def test_tours_in_the_wild(saved, content):
    assert read_solution(read(saved(POINTS)), saved(content, "t.txt")).tolist() == [0, 2, 1]


def test_a_tour_file_keeps_the_files_own_numbers(saved, tmp_path):
    problem = read(saved(POINTS.replace("\n1 ", "\n70 ")))
    write_solution(problem, problem.positions([70, 3, 2]), tmp_path / "t.tour")
    assert "TOUR_SECTION\n70\n3\n2\n-1\n" in (tmp_path / "t.tour").read_text()
    assert problem.labeled(read_solution(problem, tmp_path / "t.tour")) == [70, 3, 2]


@pytest.mark.parametrize(
    "line",
    ["VEHICLES: 2", "SALESMEN : 3", "scale = 100", "CAPACITY 9", "Max Length: 7", "OPEN yes"],
)
@pytest.mark.parametrize("before", ["NAME", "NODE_COORD", "EOF"])
def test_a_keyword_that_is_not_honoured_is_refused_by_name(saved, line, before):
    with pytest.raises(InputError, match=f"(?i)'{line[:3]}"):
        read(saved(POINTS.replace(before, f"{line}\n{before}")))


def test_keywords_that_change_nothing_are_taken(saved):
    problem = read(saved("VEHICLES: 1\nSALESMEN: 1\nSCALE: 1.0\n# by: me\nOPTIMUM: 1\n" + POINTS))
    assert evaluate(problem, range(3)).objective == 120
    assert problem.reading == "TSPLIB coordinates, by the rule EUC_2D"


def points_file(points, rule):
    lines = [f"{number} {x} {y}" for number, (x, y) in enumerate(points, 1)]
    header = [f"DIMENSION: {len(lines)}", f"EDGE_WEIGHT_TYPE: {rule}", "NODE_COORD_SECTION"]
    return "\n".join(header + lines)


@pytest.mark.parametrize("rule", ["EUC_2D", "CEIL_2D", "ATT"])
@pytest.mark.parametrize("side", [0.3, 0.9])
def test_rounding_that_erases_the_distances_is_asked_about(saved, rule, side):
    path = saved(points_file(0.05 + side * np.array([(0, 0), (1, 1), (0, 1), (1, 0)]), rule))
    with pytest.raises(InputError, match=f"erases most.*--metric euclidean.*--metric {rule}"):
        read(path)
    problem = read(path, metric="euclidean")
    assert evaluate(problem, np.array([0, 2, 1, 3])).objective == pytest.approx(4 * side)
    assert problem.reading.endswith(f"euclidean in place of {rule}")
    assert read(path, metric=rule).integral


def test_rounding_is_judged_by_the_near_neighbours(saved):
    points = np.random.default_rng(0).random((2000, 2))
    with pytest.raises(InputError, match="erases most"):
        read(saved(points_file(10 * points, "EUC_2D")))
    assert read(saved(points_file(100 * points, "EUC_2D"))).integral
    assert read(saved(points_file(np.repeat(100 * points[:9], 3, axis=0), "EUC_2D"))).integral
    assert read(saved(points_file([(0, 0), (0, 1), (1, 1), (1, 0)], "EUC_2D"))).integral


def test_geom_is_refused_for_what_it_is(saved):
    path = saved(points_file([(0, 0), (0, 1.5)], "GEOM"))
    with pytest.raises(InputError, match=r"GEOM.*great circles.*--metric haversine"):
        read(path)
    length = evaluate(read(path, metric="haversine"), range(2)).objective
    assert length == pytest.approx(3 * 111.195, abs=0.01)


def test_a_full_matrix_with_a_triangle_of_zeros(saved):
    upper = MATRIX.format("FULL_MATRIX", "0 5 6 8  0 0 7 9  0 0 0 4  0 0 0 0")
    assert evaluate(read(saved("TYPE: ATSP\n" + upper)), range(4)).objective == 16
    with pytest.raises(InputError, match="symmetric=True"):
        read(saved(upper))
    assert evaluate(read(saved(upper), symmetric=True), range(4)).objective == 24
    with pytest.raises(InputError, match="no metric to choose"):
        read(saved(upper), metric="euclidean")
