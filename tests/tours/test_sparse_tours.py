import pickle
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

import nnopt
from nnopt.problems.tour.sparse import SparseTour
from nnopt.tables.labels import Labels

HEAD = "TYPE : HCP\nDIMENSION : 4\nEDGE_DATA_FORMAT : {}\nEDGE_DATA_SECTION\n"


def shuffled(graph, fixed=None):
    order = np.random.default_rng(0).permutation(len(graph))
    links = order[np.array(nx.convert_node_labels_to_integers(graph).edges)]
    return SparseTour.from_links(Labels(range(len(graph))), links, fixed and links[:fixed]), links


def planted(size, chords):
    graph = nx.cycle_graph(size)
    graph.add_edges_from(np.random.default_rng(1).integers(size, size=(chords, 2)).tolist())
    return graph


def neighbourly(size):
    """A tour through points, and each one's three nearest: a graph full of bottlenecks."""
    points = np.random.default_rng(2).random((size, 2))
    graph = nx.cycle_graph(np.argsort(points[:, 0] + 2 * np.floor(20 * points[:, 1])).tolist())
    for point, nearest in enumerate(KDTree(points).query(points, 4)[1].tolist()):
        graph.add_edges_from((point, other) for other in nearest[1:])
    return graph


@pytest.mark.parametrize(
    ("graph", "fixed"),
    [
        (nx.cycle_graph(30), None),
        (planted(600, 300), None),
        (planted(600, 900), 1),
        (planted(25_000, 40_000), None),  # too large for a matrix
        (nx.random_regular_graph(3, 500, seed=0), None),
        (nx.grid_2d_graph(20, 21), 1),
        (neighbourly(1000), None),
        (nx.dodecahedral_graph(), None),
    ],
)
def test_a_cycle_is_found_without_a_matrix(graph, fixed):
    problem, links = shuffled(graph, fixed)
    result = nnopt.solve(pickle.loads(pickle.dumps(problem)), seed=0, threads=1)
    tour = result.solution.tolist()
    legs = set(map(frozenset, pairwise(tour + tour[:1])))
    assert sorted(tour) == list(range(len(graph)))
    assert (
        set(map(frozenset, links[: fixed or 0].tolist()))
        <= legs
        <= set(map(frozenset, links.tolist()))
    )
    assert (result.optimal, result.objective) == (True, len(graph))
    assert nnopt.evaluate(problem, tour).feasible
    assert "metric" not in vars(problem)


def test_the_net_alone_finds_a_cycle():
    result = nnopt.solve(shuffled(planted(200, 200))[0], "hopfield", seed=0)
    assert result.feasible
    assert [stage.kind for stage in result.stages] == ["network"]


@pytest.mark.parametrize(
    ("graph", "proven"),
    [
        (nx.path_graph(30), True),
        (nx.disjoint_union(nx.complete_graph(9), nx.complete_graph(9)), True),
        (nx.complete_bipartite_graph(2, 20), True),
        (nx.petersen_graph(), True),
        (nx.complete_bipartite_graph(8, 9), False),
        (nx.barbell_graph(9, 0), False),
    ],
)
def test_a_graph_without_a_cycle_gets_none(graph, proven):
    result = nnopt.solve(shuffled(graph)[0], seed=0)
    assert [violation.name for violation in result.violations] == ["forbidden edge"]
    assert (result.stop_reason == "infeasible") == proven


def test_a_path_or_a_start_may_be_asked_for():
    problem, _ = shuffled(planted(30, 20))
    assert nnopt.solve(problem.with_ends(start=7), seed=0).solution[0] == 7
    path, _ = shuffled(nx.path_graph(9))
    assert nnopt.solve(path.with_ends(closed=False)).objective == 8


@pytest.mark.parametrize(
    "text",
    [
        HEAD.format("EDGE_LIST") + "1 3\n3 2\n2 4\n4 1\n1 4\n-1\nEOF\n",
        HEAD.format("ADJ_LIST") + "1 3 4 -1\n2 3 4 -1\n3 -1\n-1\n",
    ],
)
def test_both_layouts_of_a_file_give_the_same_graph(tmp_path, text):
    (path := tmp_path / "square.hcp").write_text(text)
    problem = nnopt.read(path)
    result = nnopt.solve(problem)
    assert result.labeled == [1, 3, 2, 4]
    nnopt.write_solution(problem, result.solution, tmp_path / "square.tour")
    assert nnopt.read_solution(problem, tmp_path / "square.tour").tolist() == [0, 2, 1, 3]
    path.write_text(text.replace("2 ", "5 "))
    with pytest.raises(nnopt.InputError, match="no city 5"):
        nnopt.read(path)


def test_tsplibs_graphs_are_solved(data):
    for name in nnopt.bench.suite("hcp"):
        assert nnopt.solve(nnopt.instance(name), seed=0, threads=1).gap_percent == 0


def test_the_walks_alone_find_small_planted_cycles_with_fixed_edges():
    rng = np.random.default_rng(0)
    for seed in range(150):
        size = rng.integers(15, 60)
        order = rng.permutation(size)
        cycle = np.column_stack([order, np.roll(order, 1)])
        links = np.r_[cycle, rng.integers(size, size=(rng.integers(2 * size), 2))]
        fixed = cycle[rng.random(size) < rng.choice([0, 0.1, 0.5])]
        problem = SparseTour.from_links(Labels(range(size)), links, fixed)
        assert nnopt.solve(problem, nnopt.HopfieldEdges(sweeps=0), polish=True, seed=seed).feasible


def test_the_nets_energy_is_not_reported_as_an_objective():
    problem, _ = shuffled(planted(100, 400))
    result = nnopt.solve(problem, "hopfield", seed=0)
    assert {objective for _, _, objective in result.trace} == {100}
