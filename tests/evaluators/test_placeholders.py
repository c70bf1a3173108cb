"""Huge entries that stand for forbidden edges."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nnopt import TSP, evaluate, lower_bound


def sparse_roads(symmetric, size=60, seed=0):
    """Whole lengths, and a mask of the missing edges that spares one tour."""
    rng = np.random.default_rng(seed)
    lengths, missing = rng.integers(1, 1000, (size, size)), rng.random((size, size)) < 0.9
    tour = rng.permutation(size)
    missing[tour, np.roll(tour, 1)] = False
    return (lengths + lengths.T, missing & missing.T) if symmetric else (lengths, missing)


@pytest.mark.parametrize("symmetric", [True, False])
def test_placeholders_give_the_bound_of_inf(symmetric):
    lengths, missing = sparse_roads(symmetric)
    expected = lower_bound(TSP.from_matrix(np.where(missing, np.inf, lengths)))
    two_kinds = np.where(lengths % 3, 1e9, np.where(lengths % 2, 1e12, np.inf))
    for huge in 10**9, 1e18, 999_999, 10**9 + lengths, two_kinds:
        assert lower_bound(TSP.from_matrix(np.where(missing, huge, lengths))) == expected


def test_the_bound_holds_where_every_tour_needs_a_placeholder():
    orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, 7))])
    needed = 0
    for seed in range(24):
        rng = np.random.default_rng(seed)
        huge = rng.choice([1000.5, 1e9])
        matrix = np.where(rng.random((7, 7)) < 0.5, huge, rng.integers(-3, 10, (7, 7)))
        matrix = np.maximum(matrix, matrix.T) if seed % 3 == 0 else matrix
        best = matrix[orders, np.roll(orders, -1, axis=1)].sum(axis=1).min()
        problem = TSP.from_matrix(matrix)
        assert lower_bound(problem) <= best
        if best > huge / 2 and problem.placeholder_threshold == huge:
            needed += 1
            assert lower_bound(problem) > huge / 2
    assert needed >= 3


def test_the_objective_keeps_the_given_numbers():
    matrix = np.array([[0, 1, 1e9, 2], [1, 0, 3, 1e9], [1e9, 3, 0, 4], [2, 1e9, 4, 0]])
    problem = TSP.from_matrix(matrix, fixed_edges=[(0, 2)])
    verdict = evaluate(problem, [0, 2, 1, 3])
    assert (verdict.feasible, verdict.objective) == (True, 2 * 10**9 + 5)
    assert problem.without_placeholders().distances([2, 1], [0, 3]).tolist() == [1e9, math.inf]
    assert 10**9 < lower_bound(problem) <= 2 * 10**9 + 5


def test_real_distances_are_no_placeholders():
    points = np.random.default_rng(0).random((30, 2))
    far_apart = points + 1e7 * (np.arange(30) % 2)[:, None]
    for matrix in cdist(points, points), cdist(far_apart, far_apart), 1 - np.eye(5), np.eye(3):
        problem = TSP.from_matrix(matrix)
        assert problem.placeholder_threshold == math.inf
        assert problem.without_placeholders() is problem
