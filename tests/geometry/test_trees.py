"""Sparse and complete 1-trees, alphas and the ascent, against SciPy's spanning tree."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from nnopt import TSP
from nnopt.geometry.distance import (
    RULES,
    SPLIT_MATRIX,
    Metric,
    distances,
    matrix_metric,
    point_metric,
)
from nnopt.geometry.pool import best_edges, edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.trees import FORCED, OneTrees
from nnopt.runtime.run import Run
from nnopt.tours.bound import COSINE_SLACK, TRUNCATED_SLACK
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.ascent import Ascent
from nnopt.tours.proofs import complete
from nnopt.tours.proofs.balls import balls_of

NONE_FIXED = np.empty((0, 2), np.int64)


def all_costs(metric, penalties):
    nodes = np.arange(metric.size)
    return distances(metric, nodes[:, None], nodes) + penalties[:, None] + penalties


def least_one_tree(costs, forced=()):
    """Its cost. SciPy takes 0 for no edge, so it is given ranks."""
    ranks = np.unique(costs, return_inverse=True)[1].reshape(costs.shape) + 2.0
    ranks[np.isinf(costs)] = np.inf
    for tail, head in forced:
        ranks[tail, head] = ranks[head, tail] = 1
    tree = minimum_spanning_tree(np.triu(np.nan_to_num(ranks[:-1, :-1], posinf=0), 1)).nonzero()
    return costs[tree].sum() + costs[-1, ranks[-1, :-1].argsort()[:2]].sum()


def assert_least(pairs, costs, forced=()):
    size = len(costs)
    graph = np.zeros((size, size), bool)
    graph[tuple(pairs.T)] = True
    graph |= graph.T
    assert (graph.sum(), graph[-1].sum()) == (2 * size, 2)
    assert connected_components(graph[:-1, :-1])[0] == 1
    assert all(graph[tail, head] for tail, head in forced)
    assert costs[tuple(pairs.T)].sum() == pytest.approx(least_one_tree(costs, forced), rel=1e-12)


def sparse_case(seed, fixed=NONE_FIXED, size=25):
    generator = np.random.default_rng(seed)
    metric = point_metric(generator.random((size, 2)) * 20, "EUC_2D")
    pairs = tour_pairs(generator.permutation(size)), generator.integers(size, size=(80, 2))
    edges = edges_of(metric, fixed, *pairs)
    penalties = generator.integers(-9, 9, size) / 2
    held = np.zeros((size, size), bool)
    held[edges.tails, edges.heads] = held[edges.heads, edges.tails] = True
    return edges, penalties, np.where(held, all_costs(metric, penalties), np.inf)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("seed", range(8))
def test_a_sparse_one_tree_is_least(seed, threads, monkeypatch):
    monkeypatch.setattr("nnopt.geometry.trees._FEWEST_NODES_PER_THREAD", 1)
    monkeypatch.setattr("nnopt.geometry.trees._MOST_SEAMS", 1)
    fixed = np.array([(3, 1), (1, 9), (24, 5)])[: seed % 4]
    edges, penalties, costs = sparse_case(seed, fixed)
    tree, degrees = OneTrees(edges, len(costs), Run(threads=threads)).least(penalties)
    pairs = np.column_stack([edges.tails, edges.heads])[tree]
    assert_least(pairs, costs, fixed)
    assert degrees.tolist() == np.bincount(pairs.ravel()).tolist()
    assert np.count_nonzero(edges.lengths == FORCED) == len(fixed)


def test_threads_find_the_same_tree_on_a_large_map():
    generator = np.random.default_rng(0)
    circuit = Circuit(TSP.from_points(generator.integers(300, size=(9000, 2)), metric="EUC_2D"))
    near = neighbour_pairs(circuit.sites.neighbours(Run()))
    edges = edges_of(circuit.metric, NONE_FIXED, near, tour_pairs(circuit.plain_tour()))
    size = circuit.metric.size
    alone, shared = (OneTrees(edges, size, Run(threads=threads)) for threads in (1, 3))
    assert len(shared._division.parts) == 3
    for penalties in generator.integers(-2, 3, (4, size)).astype(float):
        assert set(alone.least(penalties)[0]) == set(shared.least(penalties)[0])


@pytest.mark.parametrize("seed", range(3))
def test_alpha_is_the_cost_of_forcing_an_edge(seed):
    edges, penalties, costs = sparse_case(seed)
    forcing = [least_one_tree(costs, [pair]) for pair in zip(*edges[:2], strict=True)]
    alphas = OneTrees(edges, len(costs)).alphas(penalties)
    assert alphas == pytest.approx(np.array(forcing) - least_one_tree(costs))


def test_each_node_keeps_its_best_edges_in_order():
    edges, _, _ = sparse_case(0)
    costs = np.random.default_rng(0).random(len(edges.tails))
    for node, best in enumerate(best_edges(edges, costs, 25, 7).tolist()):
        own = np.flatnonzero((edges.tails == node) | (edges.heads == node))
        assert best == ([*own[costs[own].argsort()]] + [-1] * 7)[:7]


def test_the_ascent_reports_each_tree_and_raises_its_bound():
    metric = point_metric(np.random.default_rng(0).random((30, 2)), "euclidean")
    edges = edges_of(metric, NONE_FIXED, np.argwhere(np.ones((30, 30))))
    ascent, bounds = Ascent(edges, np.full(30, 0.2), np.zeros(30), Run()), []
    for share in np.geomspace(0.3, 0.01, 60):
        costs = all_costs(metric, ascent.penalties)
        offset = 2 * ascent.penalties.sum()
        exact, tree = least_one_tree(costs) - offset, ascent.step(share)
        bounds.append(costs[edges.tails[tree], edges.heads[tree]].sum() - offset)
        assert bounds[-1] == pytest.approx(exact)
    assert bounds[-1] > 1.05 * bounds[0]


def assert_complete_tree_is_least(metric, slack, penalties, fixed=NONE_FIXED):
    run = Run(threads=1)
    balls = balls_of(metric, metric.size - 1, run)
    tree = complete.complete_one_tree(metric, balls, slack, fixed, penalties, run)
    assert_least(tree, all_costs(metric, penalties), fixed)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("spread", [3, 80])  # at 3, rounding outweighs the geometry
def test_the_complete_tree_is_least_under_every_rule(rule, spread, monkeypatch):
    monkeypatch.setattr(complete, "_DISTANCES_AT_ONCE", 1000)
    generator = np.random.default_rng(spread)
    points = generator.random((200, RULES[rule].dimensions or 4)) * spread
    points[:60] = points[:60] / 20 + spread
    points[60:80] = points[80]
    metric = point_metric(points, rule)
    typical = distances(metric, np.arange(199), 199).mean()
    slacks = {"cosine": COSINE_SLACK, "truncated": TRUNCATED_SLACK}
    slack = slacks.get(rule, float(RULES[rule].integral))
    for share in (0, 0.02, 1):
        penalties = generator.normal(size=200) * share * typical
        assert_complete_tree_is_least(metric, slack, penalties)


@pytest.mark.parametrize("size", [4, 5, 13, 14, 26, 99])
def test_the_complete_tree_with_a_hub_and_fixed_edges(size):
    generator = np.random.default_rng(size)
    matrix = generator.integers(-3, 9, (size, size)).astype(float)
    matrix[generator.random(matrix.shape) < 0.3] = np.inf
    for metric in (
        point_metric(generator.random((size - 1, 2)), "euclidean")._replace(hub=size - 1),
        point_metric(generator.random((size, 12)), "manhattan"),
        matrix_metric(np.maximum(matrix, matrix.T))._replace(barrier=1e4),
        Metric(SPLIT_MATRIX, matrix, 2 * size, 1e4),
    ):
        fixed = np.array([(2, 0), (metric.size - 1, 1)])
        assert_complete_tree_is_least(metric, 0.0, generator.normal(size=metric.size), fixed)
