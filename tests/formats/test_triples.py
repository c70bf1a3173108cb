"""Gset and qbsolv files."""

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
