"""The parts of branch and cut, each against another library or against brute force."""

import itertools
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, sparse

from nnopt import TSP
from nnopt.geometry.pool import tour_pairs
from nnopt.runtime.run import Run
from nnopt.tours.geometry.shrinking import support_of
from nnopt.tours.proofs.branch_and_cut.cuts import LEAST, SETS
from nnopt.tours.proofs.branch_and_cut.minimum_cuts import light_cuts
from nnopt.tours.proofs.branch_and_cut.relaxation import Relaxation
from nnopt.tours.proofs.branch_and_cut.separation import Separator
from nnopt.tours.proofs.simplex.elimination import Sparse
from nnopt.tours.proofs.simplex.pivots import INFEASIBLE, OPTIMAL
from nnopt.tours.proofs.simplex.solver import Simplex

NO_EDGES = np.empty((0, 2), np.int64)


def test_the_simplex_method_agrees_with_scipy_from_any_basis():
    statuses = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        height, width = rng.integers(2, 60), rng.integers(2, 90)
        matrix = rng.integers(-2, 4, (height, width)) * (rng.random((height, width)) < 0.2)
        middle = matrix @ rng.random(width) + (seed % 4 == 0) * rng.normal(size=height)
        low, high = middle + rng.integers(2, size=(2, height)) * [[-1], [1]]
        cost = rng.normal(size=width)
        rows = sparse.csr_array(np.hstack([matrix, -np.eye(height)]))
        by_row = Sparse(rows.indptr.astype("u4"), rows.indices.astype("u4"), rows.data)
        simplex = Simplex(by_row, rng.random(width + height) < 0.5, 1e-9, Run().budget)
        simplex.state.cost[:width], simplex.state.high[:width] = cost, 1
        simplex.state.low[width:], simplex.state.high[width:] = low, high
        truth = optimize.milp(cost, bounds=(0, 1), constraints=(matrix, low, high))
        statuses.add(status := simplex.solve(cutoff=1e9))
        assert status == (OPTIMAL if truth.success else INFEASIBLE)
        if truth.success:
            assert simplex.objective == pytest.approx(truth.fun, abs=1e-6)
    assert len(statuses) == 2


@pytest.mark.parametrize("seed", range(5))
def test_light_cuts_hold_a_least_cut_for_each_pair(seed):
    graph = nx.gnm_random_graph(12, 20, seed=seed)
    ends, values = np.array(graph.edges, np.uint32), np.random.default_rng(seed).random(20)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, values, strict=True)), "capacity")
    place, spans = light_cuts(support_of(12, ends, values), values, 1.5)
    sides = (spans[:, :1] <= place) & (place < spans[:, 1:])
    weights = (sides[:, ends[:, 0]] != sides[:, ends[:, 1]]) @ values
    for one, other in itertools.combinations(range(12), 2):
        found = weights[sides[:, one] != sides[:, other]].min(initial=1.5)
        assert found == pytest.approx(min(nx.minimum_cut_value(graph, one, other), 1.5))


def crossed(cut, ends):
    """How often these edges cross a cut's sets, in all; and its least number, and that of sets."""
    words, counts, sets = np.frombuffer(cut, np.uint32), 0, 0
    rest = words[SETS:]
    while len(rest):
        inside, rest = np.isin(ends, rest[1 : 1 + rest[0]]), rest[1 + rest[0] :]
        counts, sets = counts + (inside[..., 0] != inside[..., 1]), sets + 1
    return counts, words[LEAST], sets


def test_each_cut_is_violated_by_the_solution_and_by_no_tour():
    orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, 8))])
    tours, combs = np.stack([orders, np.roll(orders, 1, axis=1)], axis=2), 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        # Two triangles at one half, joined by three paths, with some share of a tour mixed in.
        halves = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5)]
        paths = [(0, 6), (6, 3), (1, 7), (7, 4), (2, 5)]
        share, weights = rng.choice([0, 0.2]), np.zeros((8, 8))
        for pairs, value in (halves, 0.5), (paths, 1.0):
            weights[tuple(np.transpose(pairs))] = (1 - share) * value
        weights[tuple(tours[rng.integers(len(tours))].T)] += share
        order = rng.permutation(8)
        weights = np.triu((weights + weights.T)[np.ix_(order, order)])
        ends, values = np.argwhere(weights).astype(np.uint32, order="C"), weights[weights > 0]
        for cut in Separator(8, rng, Run().budget).violated(support_of(8, ends, values), []):
            counts, least, sets = crossed(cut, ends)
            assert counts @ values < least == crossed(cut, tours)[0].sum(axis=1).min()
            combs += sets > 1
    assert combs >= 25


@pytest.mark.parametrize("seed", range(10))
def test_the_certificate_is_lagranges_bound_even_for_wrong_duals(seed):
    rng, size = np.random.default_rng(seed), 30
    problem, order = TSP.from_points(rng.random((size, 2))), np.arange(size, dtype=np.uint32)
    relaxation = Relaxation(problem.metric, NO_EDGES, tour_pairs(order), order, rng, Run().budget)
    separator = Separator(size, rng, Run().budget)
    for _ in range(8):
        relaxation.solve(100.0)
        cuts = separator.violated(relaxation.support(), [])
        relaxation.add_edges(relaxation.certify().entering)
        relaxation.add_cuts(cuts)
    relaxation.solve(100.0)
    simplex, cuts = relaxation.simplex, relaxation.part.cuts
    simplex.state.reduced[:] += rng.random(len(simplex.basic)) * 10.0 ** -rng.integers(1, 12)

    duals = np.array(list(map(Fraction, simplex.duals * relaxation.unit)))
    ends = np.argwhere(np.triu(np.ones((size, size)), 1))
    reduced = np.array(list(map(Fraction, problem.distances(*ends.T)))) - duals[ends].sum(axis=1)
    exact = 2 * duals[:size].sum()
    for cut, dual in zip(cuts, duals[size:], strict=True):
        counts, least, _ = crossed(cut, ends)
        words, at = np.frombuffer(cut, np.uint32), SETS
        while at < len(words):  # A small set's row counts the edges inside it instead.
            members, at = words[at + 1 : at + 1 + words[at]], at + 1 + words[at]
            if len(members) <= 5:
                counts = counts - np.isin(ends, members).sum(axis=1)
                least = int(least) - 2 * len(members)
        reduced, exact = reduced - dual * counts.astype(object), exact + dual * int(least)
    exact += np.minimum(reduced, 0).sum()
    assert cuts
    assert relaxation.certify().bound == pytest.approx(float(exact), abs=1e-4)
    assert relaxation.certify().bound <= exact + 1e-12
