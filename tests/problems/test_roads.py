"""Tours of chosen nodes in a graph, against networkx's shortest paths."""

import networkx as nx
import numpy as np
import pytest

from nnopt import TSP, InputError, solve


def town(kind=nx.MultiDiGraph, side=12, seed=0, **about):
    """A grid of streets as osmnx gives it: large numbers for nodes, and parallel one-way edges."""
    rng = np.random.default_rng(seed)
    ids = (10**10 + rng.permutation(side * side)).reshape(side, side).tolist()
    graph = kind(**about)
    for row, column in np.ndindex(side, side):
        graph.add_node(ids[row][column], x=13 + column / 1000, y=52 + row / 1000)
    for (a, b), (c, d) in nx.grid_2d_graph(side, side).to_directed().edges:
        if not (a == c and a % 4 == 1 and d < b):
            for _ in range(rng.integers(1, 3)):
                graph.add_edge(ids[a][b], ids[c][d], length=rng.integers(9) * 11.1, name="road")
    graph.add_edge(ids[0][0], ids[0][0])
    stops = rng.choice(np.ravel(ids), 15, replace=False)
    graph.add_node("island")
    return graph, stops


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_chosen_nodes_are_joined_by_shortest_paths(kind, closed):
    graph, stops = town(kind, seed=int(closed))
    problem = TSP.from_graph(graph, "length", closed, start=stops[3], nodes=stops)
    lengths = [nx.single_source_dijkstra_path_length(graph, s, weight="length") for s in stops]
    assert np.allclose(problem.distances(), [[row[stop] for stop in stops] for row in lengths])
    assert problem.symmetric != graph.is_directed()
    result = solve(problem, seed=0)
    walk = problem.walk(result.solution)
    assert result.labeled == stops[result.solution].tolist()
    assert (walk[0], walk[-1]) == (stops[3], stops[3] if closed else result.labeled[-1])
    assert set(stops) <= set(walk)
    assert nx.path_weight(graph, walk, "length") == pytest.approx(result.objective)


def test_two_way_streets_in_a_directed_graph_are_symmetric():
    graph, stops = town(nx.Graph)
    assert TSP.from_graph(graph.to_directed(), "length", nodes=stops).symmetric


def test_osmnxs_lengths_are_the_default_and_the_reading_says_so():
    graph, stops = town()
    problem = TSP.from_graph(graph, nodes=stops)
    assert problem.fingerprint() == TSP.from_graph(graph, "length", nodes=stops).fingerprint()
    assert "'length'" in problem.reading


@pytest.mark.parametrize(
    ("crs", "geographic"),
    [
        ("epsg:4326", True),
        ("+proj=longlat +datum=WGS84 +no_defs", True),
        ("+proj=utm +zone=33 +datum=WGS84", False),
        ("EPSG:32633", False),
        (None, False),
    ],
)
def test_nodes_are_on_the_globe_only_if_the_graph_says_so(crs, geographic):
    graph, stops = town(side=4, crs=crs)
    layout = TSP.from_graph(graph, nodes=stops).layout
    axes = "yx" if geographic else "xy"
    assert layout.geographic == geographic
    assert layout.points.tolist() == [[graph.nodes[s][axis] for axis in axes] for s in stops]


def test_a_function_can_hide_an_edge_and_inf_can_close_one():
    ring = nx.cycle_graph(6)
    for shut in None, np.inf:
        problem = TSP.from_graph(
            ring, lambda u, v, _, shut=shut: shut if {u, v} == {0, 1} else 1, nodes=[1, 0]
        )
        assert problem.walk(np.arange(2)) == [1, 2, 3, 4, 5, 0, 5, 4, 3, 2, 1]
        assert problem.layout is None


def test_chosen_nodes_of_a_complete_graph_take_shortcuts():
    graph = nx.Graph()
    graph.add_weighted_edges_from([("a", "b", 1), ("b", "c", 1), ("a", "c", 9)])
    assert TSP.from_graph(graph, nodes="ac").walk(["a", "c"]) == list("abcba")


def test_a_graph_may_have_more_nodes_than_a_matrix_could():
    problem = TSP.from_graph(nx.path_graph(25_000), nodes=[24_999, 7])
    assert problem.objective(np.arange(2)) == 2 * 24_992
    assert solve(TSP.from_graph(nx.path_graph(3), nodes=[2])).objective == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nodes": [0, 9]}, "no node 9"),
        ({"nodes": [0, 1, 0]}, "0 is in nodes= 2 times"),
        ({"nodes": []}, "no cities"),
        ({"nodes": 3}, "list of nodes"),
        ({"nodes": [0, 2], "start": 1}, "start 1 is not among nodes="),
        ({"nodes": ["island", 0, 2]}, "no way leads from 0 to 'island'"),
        ({"nodes": [0, 2], "weight": "lenght"}, r"no 'lenght', only \['length'\]"),
        ({"nodes": [0, 2], "weight": ["length"]}, "weight must be"),
    ],
)
def test_bad_choices_are_refused(options, cause):
    graph = nx.Graph([(0, 1, {"length": 1}), (1, 2, {"length": 1})])
    graph.add_node("island")
    with pytest.raises(InputError, match=cause):
        TSP.from_graph(graph, **options)


def test_a_weight_function_may_take_all_parallel_edges_as_in_networkx():
    graph, stops = town()

    def longest(tail, head, edges):
        return max(edge["length"] for edge in edges.values())

    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    problem = TSP.from_graph(graph, longest, nodes=stops)
    expected = nx.single_source_dijkstra_path_length(graph, stops[0], weight=longest)
    assert problem.distances()[0] == pytest.approx([expected[stop] for stop in stops])


def test_a_walk_never_skips_a_stop_or_invents_an_edge():
    problem = TSP.from_graph(nx.path_graph(8, nx.DiGraph), nodes=[2, 7, 1], closed=False)
    assert problem.walk([1, 2, 7]) == [1, 2, 3, 4, 5, 6, 7]
    with pytest.raises(InputError, match="no way leads from 7 to 2"):
        problem.walk([1, 7, 2])
    with pytest.raises(InputError, match="positions from 0 to 2"):
        problem.walk(np.array([1, 2, 7]))


def test_a_grids_nodes_may_be_the_rows_of_an_array():
    problem = TSP.from_graph(nx.grid_2d_graph(3, 3), nodes=np.array([[0, 0], [2, 2]]))
    assert problem.distance((0, 0), (2, 2)) == 4
