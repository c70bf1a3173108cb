"""A tour problem's distances, against SciPy."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from nnopt import TSP, InputError, lower_bound, solve

RULES = ["cosine", "chebyshev"]


@pytest.mark.parametrize("axes", [1, 2, 3, 40])
@pytest.mark.parametrize("rule", RULES)
def test_the_matrix_is_scipys(rule, axes):
    points = np.random.default_rng(axes).normal(size=(30, axes))
    expected = cdist(points, points, rule)
    assert TSP.from_points(points, rule).distances() == pytest.approx(expected, abs=1e-14)


def test_cosine_ignores_length_and_refuses_a_point_without_direction():
    problem = TSP.from_points([(1e-200, 0), (0, 1e140), (-3, 0)], "cosine")
    assert problem.distances(0, [1, 2]).tolist() == [1, 2]
    with pytest.raises(InputError, match="'b' has only zeros"):
        TSP.from_points({"a": (1, 0), "b": (0, 0)}, "cosine")


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("rule", RULES)
def test_tours_and_bounds_agree_with_brute_force(rule, closed):
    orders = np.array(list(itertools.permutations(range(7))))
    for seed in range(4):
        points = np.random.default_rng(seed).normal(size=(7, 2 + seed))
        legs = cdist(points, points, rule)[orders, np.roll(orders, -1, axis=1)]
        best = legs[:, : None if closed else -1].sum(axis=1).min()
        problem = TSP.from_points(points, rule, closed)
        assert solve(problem, seed=0).objective == pytest.approx(best)
        assert 0.9 * best < lower_bound(problem) <= best + 1e-12


@pytest.mark.parametrize("rule", RULES)
def test_points_do_as_well_as_their_matrix(rule):
    points = np.random.default_rng(0).normal(size=(150, 3))
    problem, matrix = TSP.from_points(points, rule), TSP.from_matrix(pdist(points, rule))
    best = solve(matrix, seed=0).objective
    assert solve(problem, seed=0).objective <= 1.01 * best
    assert solve(problem, method="ring", polish=False, seed=0).objective <= 1.4 * best
    assert lower_bound(problem) == pytest.approx(lower_bound(matrix), rel=0.01)
    assert lower_bound(problem) <= best


def test_under_cosine_it_pays_to_pass_a_repeated_point_again():
    angles = np.radians([-60] + [0] * 40 + [60])
    problem = TSP.from_points(np.column_stack([np.cos(angles), np.sin(angles)]), "cosine")
    assert solve(problem, seed=0).objective == pytest.approx(4 * 0.5)  # once only: 2.5
    assert lower_bound(problem) <= 2


@pytest.mark.parametrize("form", [np.asarray, list, lambda flat: flat.astype(int)])
def test_a_condensed_matrix_is_unfolded(form):
    flat = np.arange(1.0, 11.0)
    problem = TSP.from_matrix(form(flat), labels="abcde")
    assert problem.symmetric
    assert np.array_equal(problem.distances(), squareform(flat))


@pytest.mark.parametrize(
    ("flat", "cause"),
    [
        ([1, 2, 3, 4], "condensed"),
        (np.empty(0), "no cities"),
        (np.array(list("abc")), "real numbers"),
        ([1, 2, None], "is nan"),
        (np.broadcast_to(1.0, 30_000 * 29_999 // 2), "the limit"),
    ],
)
def test_other_flat_lists_are_refused(flat, cause):
    with pytest.raises(InputError, match=cause):
        TSP.from_matrix(flat)


def test_chosen_pairs_by_position_and_by_name():
    problem = TSP.from_matrix([[7, 1, np.inf], [9, 7, 2], [3, 8, 7]], labels=[30, 10, 20])
    assert problem.distances([0, 1, 0, 2], [1, 0, 2, 2]).tolist() == [1, 9, np.inf, 0]
    assert problem.distances([[2], [1]], [0, 1]).tolist() == [[3, 8], [9, 0]]
    assert problem.distances([], []).shape == (0,)
    problem.distances().fill(0)
    assert problem.distance(20, 10) == 8


def test_a_large_matrix_is_filled_in_pieces():
    points = np.random.default_rng(0).random((2100, 2))
    assert np.allclose(TSP.from_points(points).distances(), cdist(points, points))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "the limit is a matrix of 20,000"),
        ((0,), "both be positions"),
        ((-1, 0), "both be positions"),
        (("a", 0), "problem.positions"),
        (([0, 1], [0, 1, 2]), "do not pair up"),
    ],
)
def test_bad_pairs_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        TSP.from_points(np.ones((20_001, 2))).distances(*arguments)
