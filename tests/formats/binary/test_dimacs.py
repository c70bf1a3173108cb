import pytest

import nnopt
from nnopt.problems.vertices import Clique, Coloring, IndependentSet

PATH = "c a path, and a vertex alone\np edge 4 2\ne 1 2\ne 3 2\n"
EDGES = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]


def read(folder, text, name="graph.col", **options):
    (folder / name).write_bytes(text.encode())
    return nnopt.read(folder / name, **options)


@pytest.mark.parametrize(
    "text",
    [
        PATH,
        PATH.upper(),
        "\ufeff" + PATH.replace("\n", " \r\n\r\n"),
        PATH.replace(" ", "\t").replace("\n", "\n  ").rstrip(),
        PATH.replace("edge 4 2", "col 4 4"),
        PATH + "c more\ne 2 1\ne 4 4\n",
    ],
)
def test_forms_of_one_graph(tmp_path, text):
    problem = read(tmp_path, text)
    assert problem.adjacency.toarray().tolist() == EDGES
    assert list(problem.labels) == [1, 2, 3, 4]
    assert "fewest colours" in problem.reading
    assert ("loops left out: 1" in problem.reading) == ("e 4 4" in text)


def test_the_suffix_or_the_format_names_the_problem(tmp_path):
    for suffix, format, kind in (
        ("CLQ", "clique", Clique),
        ("mis", "independent-set", IndependentSet),
        ("col", "coloring", Coloring),
    ):
        assert type(read(tmp_path, PATH, f"graph.{suffix}")) is kind
        assert type(read(tmp_path, PATH, format=format)) is kind
    with pytest.raises(nnopt.InputError, match="does not say what to solve"):
        read(tmp_path, PATH, "graph.txt")


def test_a_graph_without_edges(tmp_path):
    assert read(tmp_path, "p edge 3 0").describe() == "colouring, 3 vertices, 0 edges"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c nothing\n", "only comments"),
        ("c\ne 1 2\n", "line 2: expected `p edge"),
        ("p edge 99999999999 0\n", "1 to 50,000,000"),
        (PATH + "e 1 5\n", "line 5: vertex 5 is not from 1 to 4"),
        (PATH + "e 0 1\n", "line 5: vertex 0"),
        (PATH + "e 1 2.5\n", "line 5: a vertex must be a whole number"),
        (PATH + "\ne 1\n", "line 6: expected 2 numbers"),
        (PATH + "n 1 7\n", "line 5: .*cannot have weights"),
        (PATH.replace("e 1 2", "e 1 2 7"), "line 3: .*edges cannot have weights"),
        (PATH + "x MIN_SIZE 3\n", "line 5: .*'x min_size 3'"),
        (PATH + PATH, "line 6: expected an edge"),
        (PATH.replace("4 2", "4 3"), "announces 3 edges, but 2 follow"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(nnopt.InputError, match=message):
        read(tmp_path, text)


def test_the_optimum_belongs_to_the_graph_and_the_question(data):
    path = data / "dimacs" / "keller4.clq"
    assert nnopt.evaluate(nnopt.read(path), {1}).gap_percent == pytest.approx(100 * 10 / 11)
    assert nnopt.evaluate(nnopt.read(path, "independent-set"), {1}).gap_percent is None
