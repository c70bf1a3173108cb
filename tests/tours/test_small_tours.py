"""The exact stage for tiny tours, and the short path for small ones."""

import itertools

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import nnopt
from nnopt import TSP
from nnopt.tours.geometry.dense import all_alphas
from nnopt.tours.proofs.subsets import shortest_cycle


def random_problem(generator, size):
    """Any mix of one-way, forbidden, negative and fixed edges, and a path's ends."""
    matrix = generator.integers(-20, 99, (size, size)).astype(float)
    matrix[generator.random((size, size)) < generator.choice([0, 0.2, 0.5])] = np.inf
    if two_way := generator.random() < 0.5:
        matrix = np.triu(matrix) + np.triu(matrix).T
    order, closed = generator.permutation(size), generator.random() < 0.4
    fixed = np.column_stack([order[:-1], order[1:]])[generator.random(size - 1) < 0.25]
    matrix[fixed[:, 0], fixed[:, 1]] = matrix[fixed[:, 1], fixed[:, 0]] = 50
    start, end = (None if generator.random() < 0.5 else city for city in order[[0, -1]])
    ends = closed, start, None if closed else end
    return TSP.from_matrix(matrix, *ends, fixed_edges=fixed, symmetric=two_way)


@pytest.mark.parametrize("size", range(1, 7))
def test_tiny_tours_match_brute_force_whatever_the_limit(size):
    generator = np.random.default_rng(size)
    orders = np.array(list(itertools.permutations(range(size))))
    for _ in range(40):
        problem = random_problem(generator, size)
        lengths = [problem.objective(order) for order in orders if not problem.violations(order)]
        result = nnopt.solve(problem, time_limit=1e-9)
        assert [(stage.name, stage.kind) for stage in result.stages] == [("exact", "exact")]
        if lengths:
            assert (result.optimal, result.objective, result.bound) == (True, *[min(lengths)] * 2)
        else:
            assert (result.stop_reason, result.feasible) == ("infeasible", False)


def test_small_tours_of_every_kind_match_the_exact_answer(never_tiny):
    generator = np.random.default_rng(0)
    problems = [random_problem(generator, 13) for _ in range(60)]
    problems += [TSP.from_points(generator.integers(9, size=(13, 2))) for _ in range(20)]
    proven = [nnopt.solve(problem) for problem in problems]
    never_tiny()
    searched = [nnopt.solve(problem, seed=0) for problem in problems]
    assert not any(result.optimal for result in searched)
    assert [one.feasible for one in searched] == [one.feasible for one in proven]
    same = [
        a.objective == pytest.approx(b.objective) for a, b in zip(searched, proven, strict=True)
    ]
    assert np.mean(same) > 0.95


def test_a_subclass_with_its_own_objective_gets_no_proof():
    class LongestLeg(TSP):
        def objective(self, solution):
            return self.legs(solution).max()

    assert not nnopt.solve(LongestLeg.from_points(np.random.default_rng(0).random((7, 2)))).optimal


def test_a_fixed_cycle_is_the_only_tour():
    ring = np.array([[0, 2], [2, 4], [4, 1], [1, 3], [3, 0]])
    assert shortest_cycle(np.ones((5, 5)), ring).tolist() in ([1, 3, 0, 2, 4], [2, 0, 3, 1, 4])


def test_an_alpha_value_is_what_an_edge_adds_to_the_least_spanning_tree():
    points = np.random.default_rng(1).random((12, 2))
    lengths = cdist(points, points)
    alphas = all_alphas(lengths, np.empty((0, 2), int), np.ones(12), steps=0)
    least = minimum_spanning_tree(lengths[:-1, :-1]).sum()
    for one, other in itertools.combinations(range(11), 2):
        forced = lengths[:-1, :-1].copy()
        forced[one, other] = forced[other, one] = 1e-7
        with_edge = minimum_spanning_tree(forced).sum() + lengths[one, other]
        assert alphas[one, other] == pytest.approx(with_edge - least, abs=1e-6)


@pytest.mark.parametrize("limit", [1e-9, 1e-3])
@pytest.mark.parametrize("size", [20, 300, 1500])
@pytest.mark.parametrize("one_way", [False, True])
def test_no_limit_gives_a_tour_worse_than_nearest_neighbour(size, one_way, limit):
    numbers = np.random.default_rng(size).random((size, size if one_way else 2))
    problem = (TSP.from_matrix if one_way else TSP.from_points)(numbers)
    lengths, order = problem.distances(), [0]
    while len(order) < size:
        lengths[:, order[-1]] = np.inf
        order.append(lengths[order[-1]].argmin())
    greedy = problem.objective(np.array(order))
    assert nnopt.solve(problem, time_limit=limit).objective <= greedy * (1 + 1e-12)


def test_a_ranking_or_a_model_brings_the_edge_scorer_back(monkeypatch):
    monkeypatch.setattr("nnopt.tours.stages.small_graph", None)
    for options in ({"method": nnopt.AutoTour("mlp")}, {"model": nnopt.Model.shipped()}):
        assert nnopt.solve(nnopt.instance("uniform50"), seed=0, **options).gap_percent == 0
