import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nnopt
from nnopt import Clique, Coloring, IndependentSet
from nnopt.graphs.greedy import first_fit
from nnopt.graphs.network.inhibition import ColourWeights, ComplementWeights

KINDS = [IndependentSet, Clique, Coloring]
METHODS = ["auto", "hopfield", "hopfield-tank", "hopfield-discrete"]


def clique_number(graph):
    return nx.max_weight_clique(graph, weight=None)[1]


def network_stage(result):
    (stage,) = (stage for stage in result.stages if stage.kind == "network")
    return stage


def holds(kind, graph, labeled):
    if kind is Coloring:
        return all(labeled[u] != labeled[v] for u, v in graph.edges)
    pairs = itertools.combinations([vertex for vertex in graph if labeled[vertex]], 2)
    return all(graph.has_edge(*pair) == (kind is Clique) for pair in pairs)


@pytest.mark.parametrize("density", [0.1, 0.5, 0.8])
def test_sets_match_an_exact_solver(density):
    graph = nx.gnp_random_graph(45, density, seed=1)
    assert nnopt.solve(Clique(graph), seed=0).objective == clique_number(graph)
    largest = clique_number(nx.complement(graph))
    assert nnopt.solve(IndependentSet(graph), seed=0).objective == largest


@pytest.mark.parametrize("kind", [Clique, IndependentSet])
def test_the_net_alone_matches_an_exact_solver(kind):
    graph = nx.gnp_random_graph(70, 0.5, seed=2)
    largest = clique_number(graph if kind is Clique else nx.complement(graph))
    assert network_stage(nnopt.solve(kind(graph), "hopfield", seed=0)).objective == largest


@pytest.mark.parametrize(
    "graph",
    [
        nx.gnp_random_graph(120, 0.4, seed=1),
        nx.random_geometric_graph(200, 0.25, seed=1),
        nx.barabasi_albert_graph(300, 8, seed=1),
        nx.random_labeled_tree(300, seed=1),
    ],
)
def test_the_net_alone_needs_no_more_colours_than_dsatur(graph):
    stage = network_stage(nnopt.solve(Coloring(graph), "hopfield", seed=0, effort=0.2))
    assert stage.feasible
    assert stage.objective <= max(nx.greedy_color(graph, "DSATUR").values()) + 1


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (Clique, "encode hopfield"),
        (IndependentSet, "encode hopfield"),
        (Coloring, "greedy encode hopfield tabu-search"),
    ],
)
def test_the_stages_of_auto(kind, names):
    result = nnopt.solve(kind(nx.gnp_random_graph(60, 0.5, seed=0)), seed=0, effort=0.1)
    assert [stage.name for stage in result.stages] == names.split()
    assert network_stage(result).name == "hopfield"


def test_a_net_with_many_trades_on_offer_still_ends_without_conflicts():
    """Each of 30 cliques gives one vertex, and any other of its 30 could take that one's place."""
    graph = nx.ring_of_cliques(30, 30)
    graph.add_edges_from((u, v) for u, v in nx.gnp_random_graph(900, 0.06, seed=0).edges)
    assert nnopt.solve(IndependentSet(graph), seed=0, effort=0.02).objective == 30


@pytest.mark.parametrize("method", ["auto", "hopfield"])
def test_a_start_may_have_any_colour_numbers(method):
    problem = Coloring(nx.gnp_random_graph(60, 0.5, seed=0))
    best = nnopt.solve(problem, seed=0, effort=0.1)
    warm = nnopt.solve(problem, method, seed=0, effort=1e-6, initial=best.solution * 10**12)
    assert network_stage(warm).objective <= best.objective


def test_a_large_sparse_graph_needs_no_complement():
    graph = nx.fast_gnp_random_graph(20_000, 2e-4, seed=0)
    graph.add_edges_from(itertools.combinations(range(0, 9000, 1000), 2))
    for method in ("auto", "hopfield"):
        assert nnopt.solve(Clique(graph), method, seed=0, target=9).objective == 9
    assert nnopt.solve(IndependentSet(nx.star_graph(400)), seed=0, target=400).objective == 400


@pytest.mark.parametrize(
    ("graph", "colours", "reason"),
    [
        (nx.mycielski_graph(5), 5, "budget"),
        (nx.line_graph(nx.complete_graph(12)), 11, "optimal"),
        (nx.grid_2d_graph(30, 30), 2, "optimal"),
        (nx.cycle_graph(101), 3, "optimal"),
    ],
)
def test_known_chromatic_numbers(graph, colours, reason):
    result = nnopt.solve(Coloring(graph), seed=0, threads=2)
    assert (result.objective, result.stop_reason) == (colours, reason)
    assert set(result.solution) == set(range(colours))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_feasible_repeats_and_keeps_a_start(kind, method):
    graph = nx.relabel_nodes(nx.gnp_random_graph(24, 0.4, seed=2), "v{}".format)
    problem = kind(graph)
    result, again = (nnopt.solve(problem, method, seed=5, effort=0.2) for _ in range(2))
    assert result.feasible
    assert holds(kind, graph, result.labeled)
    assert result.labeled == again.labeled
    best = nnopt.solve(problem, seed=0)
    warm = nnopt.solve(problem, method, seed=1, effort=0.05, initial=best.labeled)
    assert warm.objective == best.objective
    for options in ({"time_limit": 1e-6}, {"initial": np.ones(24), "effort": 0.05}):
        assert holds(kind, graph, nnopt.solve(problem, method, seed=0, **options).labeled)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1, 2, 5])
def test_empty_and_complete_graphs(method, size):
    for graph, answers in ((np.zeros, [size, 1, 1]), (np.ones, [1, size, size])):
        results = [nnopt.solve(kind(graph((size, size))), method, seed=0) for kind in KINDS]
        assert [result.objective for result in results] == answers


@pytest.mark.parametrize("kind", [IndependentSet, Clique])
def test_the_stable_states_are_the_maximal_sets(kind):
    graph = nx.gnp_random_graph(7, 0.5, seed=3)
    net = nnopt.encode(kind(graph)).network
    states = itertools.product((0, 1), repeat=7)
    stable = {frozenset(np.flatnonzero(state)) for state in states if net.is_stable(state)}
    cliques = nx.find_cliques(graph if kind is Clique else nx.complement(graph))
    assert stable == set(map(frozenset, cliques))


def test_a_repaired_independent_set_is_maximal():
    graph = nx.gnp_random_graph(60, 0.2, seed=0)
    chosen = nnopt.encode(IndependentSet(graph)).repair(np.ones(60))
    assert holds(IndependentSet, graph, chosen)
    assert nx.is_dominating_set(graph, np.flatnonzero(chosen).tolist())


def test_without_time_to_anneal_an_independent_set_is_left_to_continuous_neurons():
    path = sparse.eye_array(50_000, k=1) + sparse.eye_array(50_000, k=-1)
    result = nnopt.solve(IndependentSet(path), time_limit=0.1, seed=0)
    assert result.feasible
    assert "descent" in [stage.name for stage in result.stages]


def test_structured_weights_equal_their_matrices():
    graph = Clique(nx.gnp_random_graph(8, 0.5, seed=4)).adjacency
    for weights, matrix in (
        (ComplementWeights(graph, 2.0), -2 * (1 - np.eye(8) - graph.toarray())),
        (ColourWeights(graph, 3), -np.kron(graph.toarray(), np.eye(3))),
    ):
        assert (weights.dense() == matrix).all()
        assert (weights.sparse().toarray() == matrix).all()
        assert (weights.column(5) == matrix[5]).all()
        assert (weights.magnitudes() == abs(matrix).sum(axis=1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_first_fit_is_exact_on_chordal_graphs(seed):
    starts = np.random.default_rng(seed).random(60).tolist()
    graph = nx.interval_graph([(start, start + 0.2 * start) for start in starts])
    assert first_fit(Coloring(graph).adjacency).max() + 1 == clique_number(graph)


def test_violations_name_the_vertices():
    graph = nx.path_graph("abcd")
    for problem, answer, text in (
        (IndependentSet(graph), {"a", "b", "c"}, "chosen neighbours: 'a' and 'b', and 1 more"),
        (Clique(graph), [0, 1, 1, 1], "missing edge: 'b' and 'd'"),
        (Coloring(graph), [7, 3, 3, 0], "neighbours of one colour: 'b' and 'c'"),
    ):
        checked = nnopt.evaluate(problem, answer)
        assert (checked.objective, [*map(str, checked.violations)]) == (3, [text])


@pytest.mark.parametrize("problem", [Coloring(np.ones((2, 2))), nnopt.QAP([[1]], [[1]])])
def test_polish_is_not_ignored_in_silence(problem):
    with pytest.warns(UserWarning, match="polish is for tours"):
        nnopt.solve(problem, polish=True)


def test_weights_and_loops_are_ignored():
    graph = nx.MultiGraph([(0, 1, {"weight": 0}), (0, 1), (1, 2, {"weight": "x"}), (2, 2)])
    matrix = sparse.csr_array([[0, -0.5, 0], [-0.5, 0, 256], [0, 256, 1]])
    for given in (graph, matrix):
        assert Clique(given).adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("colours", [[0, 1], [0, 1, -1], [0, 1, 0.5], "rgb", {0: 0, 1: 1}])
def test_bad_colourings_are_refused(colours):
    with pytest.raises(nnopt.InputError):
        nnopt.evaluate(Coloring(nx.path_graph(3)), colours)


@pytest.mark.parametrize("name", ["brock200_2", "p_hat500-3", "le450_15a", "DSJC125.5"])
def test_benchmarks_reach_their_best_known_values(data, name):
    assert nnopt.solve(nnopt.instance(name), seed=0, threads=1).gap_percent == 0


@pytest.mark.parametrize("name", ["C125.9", "brock200_2", "p_hat500-3", "le450_15a"])
def test_the_net_alone_reaches_best_known_values(data, name):
    result = nnopt.solve(nnopt.instance(name), "hopfield", seed=0, threads=1, effort=0.3)
    assert network_stage(result).gap_percent == 0
