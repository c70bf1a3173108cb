"""Damaged files raise only the package's own error."""

import gzip
import random

import pytest

from nnopt import TSP, InputError, Routing, evaluate
from nnopt.formats.reading import read
from nnopt.formats.solutions import read_solution
from nnopt.problems.multiflop import MultiFlop

STOPS = b"name,x,y\na,0,0\nb,3,0\nc,3,4.5\n"
SAMPLES = {
    "points.tsp": b"TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nFIXED_EDGES_SECTION\n1 2\n-1\n"
    b"NODE_COORD_SECTION\n1 0 0\n2 3.5 0\n3 3 4\nEOF\n",
    "matrix.tsp": b"DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
    b"EDGE_WEIGHT_SECTION\n1 2 3\nDISPLAY_DATA_SECTION\n1 0 0\n2 3 0\n3 3 4\n",
    "bqp.txt": b"1\n3 4\n1 1 5\n1 3 -4\n3 2 1\n2 2 -1\n",
    "q.sparse": b"3 4\n1 1 5\n1 3 -4\n3 2 1\n2 2 -1\n",
    "cordeau.txt": b"6 1 1 2\n0 9\n8 9\n"
    b"1 0 3 0 6 1 2 1 2 0 9\n2 0 0 0 0 0 0 0 9\n3 1 0 0 0 0 0 0 9\n",
    "stops.csv": STOPS,
    "stops.csv.gz": gzip.compress(STOPS, mtime=0),
    "places.txt": b'sep=;\nTitle\nid;lat;lon\n1;50,1;8\n2;"51,2";9\n',
    "times.csv": b",a,b,c\na,0,1,2\nb,,0,3\nc,4,5,-\n",
    "bare.csv": b"0,1,2\n1,0,3\n2,3,0\n",
}
SOLUTIONS = {
    "t.tour": b"DIMENSION: 3\nTOUR_SECTION\n1\n3\n2\n-1\nEOF\n",
    "t.csv": b"name,visit\na,1\nc,2\nb,3\n",
    "t.json": b'{"solution": [0, 2, 1]}',
    "t.sol": b"3\n0 2 1\n",
    "t.edges": b"3 3\n0 2 5\n2 1 4\n1 0 3\n",
    "t.gpx": b'<gpx><rte><rtept lat="1" lon="2"><name>a</name></rtept></rte></gpx>',
    "t.geojson": b'{"features": [{"geometry": {"type": "Point"}, "properties": {"name": "a"}}]}',
    "bits.sol": b"objective value: 1\n0 1 (obj:1)\n2 0 (obj:0)\n",
    "bits-cbc.sol": b"Optimal - objective value 0\n 0 0 1 0\n 1 2 0 0\n",
    "bits-highs.sol": b"Model status\nOptimal\nObjective 0\n# Columns 2\n0 1\n2 0\n# Rows 0\n",
    "bits.csv": b"variable,value\n0,1\n1,0\n2,0\n",
}
DEBRIS = [b"", b"\n", b",", b";", b" ", b'"', b"-", b"-1", b"0", b"9" * 25, b"1e999", b"nan"]
DEBRIS += [b"\xff", b"\x00", b"\x0c", b"\xc2\xa0", b":", b"[", b"x", b"EOF", "²".encode()]


def damaged_copies(content, count=300):
    chance = random.Random(content)
    yield from (content[:cut] for cut in range(len(content)))
    for _ in range(count):
        copy = bytearray(content)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(copy) + 1)
            copy[at : at + chance.choice([0, 1, 1, 6])] = chance.choice(DEBRIS)
        yield bytes(copy)


def refusals(path, content, use):
    """The messages for all damaged copies. Any other exception fails the test."""
    messages = []
    for copy in damaged_copies(content):
        path.write_bytes(copy)
        try:
            use(path)
        except InputError as error:
            messages.append(str(error))
    return messages


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_problems(tmp_path, name):
    def use(path):
        problem = read(path)
        answer = range(problem.size) if isinstance(problem, TSP) else [0] * problem.size
        evaluate(problem, [problem.stops] if isinstance(problem, Routing) else answer)

    messages = refusals(tmp_path / name, SAMPLES[name], use)
    assert len(messages) > 100
    assert all(name in message and "\n" not in message for message in messages)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("mend", [False, True])
@pytest.mark.parametrize("name", SOLUTIONS)
def test_damaged_solutions(tmp_path, name, mend):
    (tmp_path / "stops.csv").write_bytes(STOPS)
    problem = MultiFlop(3, 1) if name.startswith("bits") else read(tmp_path / "stops.csv")
    use = lambda path: evaluate(problem, read_solution(problem, path, mend))  # noqa: E731
    assert len(refusals(tmp_path / name, SOLUTIONS[name], use)) > 50


def test_damaged_stops_beside_a_matrix(tmp_path):
    (tmp_path / "times.csv").write_bytes(SAMPLES["times.csv"])
    use = lambda path: read(path, matrix=tmp_path / "times.csv")  # noqa: E731
    assert len(refusals(tmp_path / "stops.csv", STOPS, use)) > 100


def test_what_is_no_problem_file_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "stops.csv").write_bytes(STOPS)
    for name, options, cause in [
        ("missing.tsp", {}, "No such file"),
        ("", {}, "Is a directory"),
        ("notes.txt", {}, "cannot tell the format"),
        ("stops.csv", {"format": "xml"}, "unknown format 'xml'"),
        ("stops.csv", {"maximize": True}, "'maximize' does not apply"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name, **options)
