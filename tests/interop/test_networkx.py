import functools
from itertools import pairwise

import networkx as nx
import pytest
from networkx.algorithms.approximation import traveling_salesman_problem

from nnopt import InputError, evaluate, solve
from nnopt.interop.networkx import find_tour
from nnopt.problems.tour.problem import TSP


def k4():
    graph = nx.complete_graph(4)
    nx.set_edge_attributes(graph, 9, "km")
    nx.add_cycle(graph, [0, 2, 1, 3], km=1)
    return graph


def test_the_named_weight_is_used():
    assert solve(TSP.from_graph(k4(), weight="km"), seed=0).objective == 4
    assert solve(TSP.from_graph(k4(), lambda u, v, data: 2 * data["km"]), seed=0).objective == 8


def test_a_complete_graph_takes_no_shortcuts():
    graph = nx.Graph()
    graph.add_weighted_edges_from([("a", "b", 1), ("b", "c", 1), ("a", "c", 9)])
    assert evaluate(TSP.from_graph(graph), ["a", "b", "c"]).objective == 11


def test_an_incomplete_graph_is_walked_along_its_edges():
    graph = nx.grid_2d_graph(3, 3)
    problem = TSP.from_graph(graph, start=(1, 1))
    result = solve(problem, seed=0)
    walk = problem.walk(result.solution)
    assert (result.objective, sorted(result.labeled)) == (10, sorted(graph))
    assert walk[0] == walk[-1] == (1, 1)
    assert len(walk) == 11
    assert all(graph.has_edge(*edge) for edge in pairwise(walk))


def test_distances_are_networkxs_shortest_paths():
    graph = nx.MultiDiGraph(nx.gnp_random_graph(12, 0.3, seed=1, directed=True))
    nx.add_cycle(graph, range(12))
    for index, (*_, data) in enumerate(graph.edges(data=True)):
        data["weight"] = index % 7 / 2  # some are zero
    matrix = TSP.from_graph(graph).metric.data
    for origin, lengths in nx.all_pairs_dijkstra_path_length(graph):
        assert dict(enumerate(matrix[origin])) == lengths


def test_one_way_edges_allow_a_path_where_there_is_no_tour():
    graph = nx.DiGraph([("c", "b"), ("a", "c")])
    assert solve(TSP.from_graph(graph, closed=False), seed=0).labeled == ["a", "c", "b"]
    with pytest.raises(InputError, match="not connected"):
        TSP.from_graph(graph)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (k4(), r"has no 'weight', only \['km'\]"),
        (nx.Graph([(0, 1, {"weight": "far"})]), "has the weight 'far'"),
        (nx.Graph([(0, 1, {"weight": float("nan")})]), "has the weight nan"),
        (nx.Graph([(0, 1, {"weight": -1}), (1, 2, {"weight": 1})]), "negative"),
        (nx.Graph([(0, 1), (2, 3)]), "not connected"),
        (nx.Graph(), "no cities"),
        (nx.empty_graph(20_001), "the limit"),
        ([[0, 1], [1, 0]], "expected a networkx graph"),
    ],
)
def test_bad_graphs_are_refused(graph, cause):
    with pytest.raises(InputError, match=cause):
        TSP.from_graph(graph)


def test_networkx_can_call_the_solver():
    method = functools.partial(find_tour, seed=0)
    tour = traveling_salesman_problem(k4(), weight="km", method=method)
    assert (tour[0], nx.path_weight(k4(), tour, "km")) == (tour[-1], 4)
    star = nx.star_graph(["hub", "a", "b", "c"])
    walk = traveling_salesman_problem(star, nodes=["a", "b"], method=find_tour)
    assert sorted(walk[:-1]) == ["a", "b", "hub", "hub"]
    oneway = nx.cycle_graph(5, nx.DiGraph)
    assert nx.is_path(oneway, traveling_salesman_problem(oneway, method=method))


def test_find_tour_uses_the_weight_that_it_is_given():
    graph = nx.complete_graph(4)
    nx.set_edge_attributes(graph, 9, "weight")
    nx.add_cycle(graph, [0, 2, 1, 3], weight=1)
    assert nx.path_weight(graph, find_tour(graph), "weight") == 4
    longest = find_tour(graph, weight=lambda u, v, data: 10 - data["weight"])
    assert nx.path_weight(graph, longest, "weight") == 20
    with pytest.raises(InputError, match="no 'wieght'"):
        find_tour(graph, weight="wieght")


def test_an_older_networkx_passes_a_name_that_its_own_graph_lacks():
    def traveling_salesman_problem(graph, weight, method):
        closure = nx.Graph()
        closure.add_weighted_edges_from(graph.edges(data=weight))
        return method(closure, weight)

    assert nx.path_weight(k4(), traveling_salesman_problem(k4(), "km", find_tour), "km") == 4
