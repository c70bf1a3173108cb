import numpy as np
import pytest

from nnopt import InputError, solve
from nnopt.formats.catalogue import FOLDER, entries
from nnopt.formats.reading import read
from nnopt.geometry.distance import distances
from nnopt.problems.convert import as_problem

tsplib95 = pytest.importorskip("tsplib95")


def assert_same_distances(path):
    theirs, ours = tsplib95.load(path), read(path)
    assert as_problem(theirs).fingerprint() == ours.fingerprint()
    if ours.rule != "GEO":  # tsplib95 takes the exact pi, and so differs from TSPLIB itself
        nodes = list(theirs.get_nodes())
        pairs = np.random.default_rng(0).integers(ours.size, size=(300, 2))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        expected = [theirs.get_weight(nodes[i], nodes[j]) for i, j in pairs]
        assert distances(ours.metric, *pairs.T).tolist() == expected, path


def test_the_reader_agrees_on_the_bundled_files():
    for entry in entries():
        if not entry.url:
            assert_same_distances(FOLDER / entry.file)


def test_the_reader_agrees_on_tsplib(data):
    for entry in entries():
        if entry.set == "tsplib" and entry.size < (200 if entry.kind == "EXPLICIT" else 1100):
            assert_same_distances(data / entry.file)


@pytest.mark.parametrize("file", ["uniform50.tsp", "oneway40.atsp"])
def test_their_problems_are_solved_in_their_own_numbering(file):
    theirs = tsplib95.load(FOLDER / file)
    result = solve(theirs, seed=0)
    assert theirs.trace_tours([result.labeled]) == [result.objective]
    assert result.gap_percent < 5


def test_a_special_function_gives_the_distances():
    theirs = tsplib95.parse(
        "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: SPECIAL\n"
        "NODE_COORD_SECTION\n1 0 0\n2 1 0\n3 3 0\nEOF\n",
        special=lambda a, b: (a[0] - b[0]) ** 2,
    )
    assert solve(theirs).objective == 1 + 4 + 9


def test_other_types_are_refused():
    with pytest.raises(InputError, match="not CVRP"):
        solve(tsplib95.parse("TYPE: CVRP\nDIMENSION: 1\nNODE_COORD_SECTION\n1 0 0\nEOF\n"))


@pytest.mark.parametrize("file", ["sop/ESC07.sop", "cvrp/tsplib/eil22.vrp", "hcp/alb1000.hcp"])
def test_the_other_classes_are_the_problems_in_their_files(data, file):
    theirs = tsplib95.load(data / file)
    assert as_problem(theirs).fingerprint() == read(data / file).fingerprint()
