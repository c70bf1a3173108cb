"""Tour problems through `solve`: inputs that trip other solvers, and brute force."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nnopt import solve
from nnopt.problems.tour.problem import TSP

LINE = [(0, 0), (10, 0), (1, 0), (9, 0)]


def brute_force(matrix, closed=True, start=None, end=None):
    orders = np.array(list(itertools.permutations(range(len(matrix)))))
    if not closed:
        for column, city in (0, start), (-1, end):
            orders = orders if city is None else orders[orders[:, column] == city]
    matrix = np.where(np.eye(len(matrix)), 0, matrix)
    legs = matrix[orders, np.roll(orders, -1, axis=1)]
    return legs[:, : None if closed else -1].sum(axis=1).min()


@pytest.mark.parametrize(
    ("problem", "length"),
    [
        (TSP.from_points([(0, 0), (0.3, 0.3), (0.3, 0), (0, 0.3)]), 1.2),
        (TSP.from_points([(0, 0), (3e-9, 4e-9), (3e-9, 0), (0, 4e-9)]), 1.4e-8),
        (TSP.from_points([(0, 0), (3e9, 4e9), (3e9, 0), (0, 4e9)]), 1.4e10),
        (TSP.from_points(np.array([(0, 0), (3, 4), (3, 0), (0, 4)]) * 10**9, "EUC_2D"), 14 * 10**9),
        (TSP.from_points(np.array([(0, 0), (150, 200), (150, 0), (0, 200)], np.uint8)), 700),
        (TSP.from_points([(5, 5)]), 0),
        (TSP.from_points([(5, 5)], "GEO"), 0),
        (TSP.from_points([(5, 5)], closed=False, start=0, end=0), 0),
        (TSP.from_matrix([[9]]), 0),
        (TSP.from_matrix([[0, 2], [5, 0]]), 7),
        (TSP.from_matrix([[0, 5], [2, 0]], closed=False), 2),
        (TSP.from_points([(0, 0), (3, 0), (3, 4)]), 12),
        (TSP.from_matrix([[0, 1, 9], [1, 0, 1], [9, 1, 0]]), 11),
        (TSP.from_points([(0, 0), (3, 4), (0, 0), (3, 0)]), 12),
        (TSP.from_points([(0, 0), (3, 4), (0, 0), (3, 0)] * 10), 12),
        (TSP.from_points([(1, 1)] * 30), 0),
        (TSP.from_points(LINE, closed=False), 10),
        (TSP.from_points(LINE, closed=False, start=2), 11),
        (TSP.from_points(LINE, closed=False, end=2), 11),
        (TSP.from_points(LINE, closed=False, start=2, end=3), 12),
    ],
    ids=str,
)
def test_known_lengths(problem, length):
    result = solve(problem, seed=0)
    assert result.feasible
    assert sorted(result.solution) == list(range(problem.size))
    assert result.objective == pytest.approx(length, rel=1e-9, abs=0)


@pytest.mark.parametrize("size", [4, 25])
def test_one_way_streets_are_driven_the_right_way(size):
    matrix = np.where(np.roll(np.eye(size), 1, axis=1), 1, 9)
    result = solve(TSP.from_matrix(matrix, start=2), seed=0)
    assert result.objective == size
    assert result.labeled == [*range(2, size), 0, 1]


def test_a_limit_that_ends_during_set_up_still_gives_a_tour():
    problem = TSP.from_points(np.random.default_rng(0).random((50_000, 2)))
    for time_limit in 0.001, 0.5:
        result = solve(problem, time_limit=time_limit, seed=0)
        assert (result.feasible, result.stop_reason) == (True, "time_limit")


def random_matrix(kind, size, random):
    matrix = {
        "integers": random.integers(20, size=(size, size)),
        "negative": random.normal(size=(size, size)),
        "forbidden": np.where(
            random.random((size, size)) < 0.4, np.inf, random.random((size,) * 2)
        ),
    }[kind]
    return np.minimum(matrix, matrix.T) if random.random() < 0.5 else matrix


@pytest.mark.parametrize("kind", ["points", "integers", "negative", "forbidden"])
def test_tiny_instances_match_brute_force(kind):
    for seed in range(30):
        random = np.random.default_rng(seed)
        size = int(random.integers(2, 8))
        start, end = (
            int(c) if random.random() < 0.5 else None for c in random.permutation(size)[:2]
        )
        ends = {"start": start} if seed % 2 else {"closed": False, "start": start, "end": end}
        if kind == "points":
            points = random.integers(6, size=(size, 2))
            matrix, problem = cdist(points, points), TSP.from_points(points, **ends)
        else:
            matrix = random_matrix(kind, size, random)
            problem = TSP.from_matrix(matrix, **ends)
        result, optimum = solve(problem, seed=seed), brute_force(matrix, **ends)
        assert result.feasible == math.isfinite(optimum), seed
        if result.feasible:
            assert result.objective == pytest.approx(optimum), seed
            assert not problem.closed or result.solution[0] == (start or 0), seed


@pytest.mark.parametrize("closed", [True, False])
def test_fixed_edges_match_brute_force(closed):
    for seed in range(20):
        random = np.random.default_rng(seed)
        size = int(random.integers(4, 8))
        matrix, order = random_matrix("integers", size, random), random.permutation(size)
        fixed = np.column_stack([order[:-1], order[1:]])[random.random(size - 1) < 0.5]
        problem = TSP.from_matrix(matrix, closed, start=int(order[0]), fixed_edges=fixed)
        rewarded = matrix.copy()
        rewarded[tuple(fixed.T)] -= 1000
        rewarded = np.minimum(rewarded, rewarded.T) if problem.symmetric else rewarded
        optimum = brute_force(rewarded, closed, order[0]) + 1000 * len(fixed)
        result = solve(problem, seed=seed)
        assert (result.feasible, result.objective) == (True, optimum), seed


@pytest.mark.parametrize("seed", range(4))
def test_relabelling_scaling_and_shifting_change_no_optimum(seed):
    random = np.random.default_rng(seed)
    points = random.random((14, 2))
    optimum = solve(TSP.from_points(points), seed=seed).objective
    for problem, expected in [
        (TSP.from_points(random.permutation(points)), optimum),
        (TSP.from_points(points * 1e-12), optimum * 1e-12),
        (TSP.from_points(points * 1e12), optimum * 1e12),
        (TSP.from_points(points - 1e6), optimum),
        (TSP.from_matrix(cdist(points, points) * 1e-12), optimum * 1e-12),
        (TSP.from_matrix(cdist(points, points) + 1000), optimum + 14_000),
    ]:
        assert solve(problem, seed=seed).objective == pytest.approx(expected, rel=1e-8, abs=0)
