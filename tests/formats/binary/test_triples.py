"""Gset, qbsolv, Biq Mac and OR-Library files."""

import numpy as np
import pytest

import nnopt

GSET = "4 3\n1 2 1\n2 3 -1\n3 4 2\n"
QBSOLV = "c a comment\np qubo 0 3 2 1\n0 0 -1.5\n2 2 4\nc couplers\n0 2 -3\n"


def read(tmp_path, text, name="file.txt", **options):
    (tmp_path / name).write_bytes(text.encode())
    return nnopt.read(tmp_path / name, **options)


@pytest.mark.parametrize(
    "text", [GSET, GSET.replace("\n", " \r\n\r\n"), "\ufeff" + GSET.replace(" ", "\t").strip()]
)
def test_gset_vertices_keep_their_numbers(tmp_path, text):
    result = nnopt.solve(read(tmp_path, text))
    sides = result.labeled
    assert result.objective == 3
    assert sides[1] != sides[2] == sides[3] != sides[4]


@pytest.mark.parametrize("text", [QBSOLV, QBSOLV.upper().replace("\n", "\r\n")])
def test_qbsolv_minimises_unless_told(tmp_path, text):
    assert nnopt.solve(read(tmp_path, text)).objective == -1.5
    assert nnopt.solve(read(tmp_path, text, maximize=True)).objective == 4


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        (GSET[:-6], "gset", "line 1: the header announces 3 entries, but 2 follow"),
        (GSET.replace("3 4 2", "0 4 2"), "gset", "line 4: vertex 0 is not from 1 to 4"),
        (GSET.replace("-1", "nan"), "gset", "line 3: 'nan' is not a finite number"),
        (GSET.replace("2 3 -1", "2.5 3 -1"), "gset", "line 3: a vertex must be a whole number"),
        ("# title\n4\n", "gset", "line 2: expected the numbers of vertices"),
        ("99999999999 0\n", "gset", "1 to 50,000,000 variables"),
        (QBSOLV.replace("0 2 -3", "0 3 -3"), "qbsolv", "line 6: variable 3 is not from 0 to 2"),
        (QBSOLV.replace("p qubo 0 3 2 1\n", ""), "qbsolv", "line 2: expected the header"),
        ("# vartype=SPIN\n" + QBSOLV, "qbsolv", "vartype=SPIN is not supported"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, format, message):
    with pytest.raises(nnopt.InputError, match=message):
        read(tmp_path, text, format=format)


def test_an_optimum_belongs_to_the_data_and_its_sense(data):
    path = data / "qubo" / "bqp250_1.qubo"
    assert nnopt.evaluate(nnopt.read(path, maximize=True), [0] * 250).gap_percent == 100
    assert nnopt.evaluate(nnopt.read(path), [0] * 250).gap_percent is None
    graph = nnopt.read(data / "gset" / "G11.txt").adjacency.toarray().astype(float)
    assert nnopt.evaluate(nnopt.MaxCut(graph), [0] * 800).gap_percent == 100
    graph[0, 5] = graph[5, 0] = 1
    assert nnopt.evaluate(nnopt.MaxCut(graph), [0] * 800).gap_percent is None


TRIANGLE = "3 4\n1 1 5\n1 3 -4\n3 2 1\n2 2 -1\n"
Q = np.array([[5, 0, -4], [0, -1, 1], [-4, 1, 0]])


def assert_is_q(problem, maximize):
    assert problem.maximize == maximize
    assert ("maximised" if maximize else "minimised") in problem.reading
    for bits in map(np.array, np.ndindex(2, 2, 2)):
        assert nnopt.evaluate(problem, bits).objective == bits @ Q @ bits


def test_biq_mac_gives_one_triangle_to_minimise(tmp_path):
    assert_is_q(read(tmp_path, TRIANGLE, "a.sparse"), maximize=False)
    assert_is_q(read(tmp_path, TRIANGLE, format="biq-mac", maximize=True), maximize=True)
    with pytest.raises(nnopt.InputError, match="pair 1 3 occurs twice"):
        read(tmp_path, TRIANGLE.replace("3 2 1", "3 1 -4"), "a.sparse")


@pytest.mark.parametrize(("text", "name"), [(TRIANGLE, "a.txt"), (GSET, "a.sparse")])
def test_triples_that_may_be_a_matrix_or_a_graph_are_asked_about(tmp_path, text, name):
    with pytest.raises(nnopt.InputError, match=r"--format biq-mac.*--format gset"):
        read(tmp_path, text, name)
    graph = read(tmp_path, text, name, format="gset")
    assert ("loops left out: 2" in graph.reading) == (text == TRIANGLE)


def test_or_library_holds_several_problems_to_maximise(tmp_path):
    assert_is_q(read(tmp_path, " 1\n " + TRIANGLE), maximize=True)
    several = "3\n2 1\n1 2 7\n" + TRIANGLE + "1 1\n1 1 x\n"
    assert_is_q(read(tmp_path, several, instance=2), maximize=True)
    assert read(tmp_path, several, instance=1).size == 2
    for options, cause in [
        ({}, "holds 3 QUBOs.*--instance"),
        ({"instance": 4}, "from 1 to 3"),
        ({"instance": 3}, "line 10: 'x'"),
    ]:
        with pytest.raises(nnopt.InputError, match=cause):
            read(tmp_path, several, **options)
    with pytest.raises(nnopt.InputError, match="announces 2 problems, but 1 follow"):
        read(tmp_path, "2\n" + TRIANGLE)
