"""Geometry that breaks neighbour lists, triangulations and step sizes."""

import numpy as np
import pytest

import nnopt
from nnopt import TSP

SIZE = 144
SCATTER = np.random.default_rng(0).random((SIZE, 2))
ALONG = np.random.default_rng(0).permutation(SIZE)
ANGLES = 2 * np.pi * ALONG / SIZE
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
POLYGON = 2 * SIZE * np.sin(np.pi / SIZE)
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TILT = np.linalg.qr(np.random.default_rng(0).normal(size=(60, 2)))[0].T

KNOWN = {
    "all equal": (TSP.from_points(np.ones((SIZE, 2))), 0),
    "all equal under GEO": (TSP.from_points(np.ones((SIZE, 2)), "GEO"), SIZE),
    "all at a pole": (TSP.from_points(np.c_[np.full(SIZE, 90), ALONG], "haversine"), 0),
    "all rounded to nothing": (TSP.from_points(SCATTER / 4, "EUC_2D"), 0),
    "two points": (TSP.from_points((ALONG % 2)[:, None] * [3, 4]), 10),
    "on an axis": (TSP.from_points(ALONG[:, None] * [0, 1]), 2 * (SIZE - 1)),
    "on a slope": (TSP.from_points(ALONG[:, None] * [3, 4]), 10 * (SIZE - 1)),
    "a path on a line": (TSP.from_points(ALONG[:, None] * [3, 4], closed=False), 5 * (SIZE - 1)),
    "on a circle": (TSP.from_points(CIRCLE), POLYGON),
    "half repeated": (TSP.from_points(np.r_[CIRCLE, CIRCLE]), POLYGON),
    "half at one point": (TSP.from_points(np.r_[CIRCLE, CIRCLE[[0] * SIZE]]), POLYGON),
    "far-apart clusters": (TSP.from_points(SCATTER + 1e12 * SQUARE[ALONG % 4]), 4e12),
    "far from the origin": (TSP.from_points(CIRCLE + 1e9), POLYGON),
    "huge": (TSP.from_points(CIRCLE * 1e140), POLYGON * 1e140),
    "tiny": (TSP.from_points(CIRCLE * 1e-140), POLYGON * 1e-140),
    "sixty dimensions": (TSP.from_points(CIRCLE @ TILT), POLYGON),
    "a grid": (TSP.from_points(np.c_[ALONG // 12, ALONG % 12], "manhattan"), SIZE),
    "a matrix of zeros": (TSP.from_matrix(np.zeros((40, 40))), 0),
    "a matrix of one value": (TSP.from_matrix(np.full((40, 40), -2.5)), -100),
}


def close_to(length):
    return pytest.approx(length, rel=1e-6, abs=0 if length else 1e-9)


@pytest.mark.parametrize("name", KNOWN)
def test_auto_finds_the_optimum_and_the_bound_stays_below_it(name):
    problem, optimum = KNOWN[name]
    result = nnopt.solve(problem, seed=0, threads=1)
    assert result.feasible
    assert result.objective == close_to(optimum)
    assert nnopt.lower_bound(problem) <= result.objective


@pytest.mark.parametrize("method", ["ring", "hopfield"])
@pytest.mark.parametrize("name", [name for name in KNOWN if "matrix" not in name])
def test_a_network_alone_finds_a_sound_tour(name, method):
    problem, optimum = KNOWN[name]
    result = nnopt.solve(problem, method, seed=0, threads=1)
    assert result.feasible
    most = (1.25 if problem.closed else 2) * optimum  # a ring is a cycle, cut open afterwards
    assert result.objective <= most or result.objective == close_to(optimum)


def test_clusters_are_solved_within_however_far_apart_they_lie():
    near, far = (
        TSP.from_points(SCATTER + gap * SQUARE[ALONG % 4], "manhattan") for gap in (10, 1e9)
    )
    tours = [nnopt.solve(problem, seed=0, threads=1).solution for problem in (near, far)]
    assert near.objective(tours[1]) == pytest.approx(near.objective(tours[0]), rel=0.01)


def planted(lengths, along, symmetric):
    """A matrix in which the cities, in their own order, are `along` apart."""
    cities = np.arange(len(lengths))
    lengths[cities, cities - 1] = lengths[cities - 1, cities] = along
    order = np.random.default_rng(0).permutation(cities)
    return TSP.from_matrix(
        (np.maximum(lengths, lengths.T) if symmetric else lengths)[order][:, order]
    )


@pytest.mark.parametrize("symmetric", [True, False])
def test_rounding_errors_are_no_gains_when_the_tour_costs_nothing(symmetric):
    lengths = np.random.default_rng(0).choice([0.1, 0.2, 0.3, 0.7], (60, 60))
    assert nnopt.solve(planted(lengths, 0, symmetric), seed=1, threads=1, effort=2).objective == 0


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("share", [0.03, 0.8])
@pytest.mark.parametrize("huge", [1e17, 1e99])
def test_huge_numbers_for_missing_edges_leave_the_progress_true(huge, share, symmetric):
    generator = np.random.default_rng(0)
    lengths = np.where(generator.random((60, 60)) < share, huge, generator.random((60, 60)) * 100)
    problem = planted(lengths, 50.5, symmetric)
    result = nnopt.solve(problem, seed=1, threads=1, effort=2, target=1)
    assert result.stop_reason == "budget"
    assert result.objective <= 60 * 50.5
    assert min(length for *_, length in result.trace) == close_to(result.objective)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("huge", [1e99, 1e150])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_huge_numbers_neither_overflow_nor_keep_the_ring_moving(huge, seed):
    generator = np.random.default_rng(seed)
    lengths = generator.random((40, 40))
    lengths[tuple(generator.integers(1, 40, (2, 12)))] = huge
    problem = TSP.from_matrix(lengths)
    length = nnopt.solve(problem, seed=0, threads=1, effort=0.1).objective
    assert length < 3
    assert 0.9 * length < nnopt.lower_bound(problem) <= length


@pytest.mark.parametrize("seed", [1, 4, 5])
def test_a_tour_is_found_among_three_one_way_roads_from_each_city(seed):
    generator = np.random.default_rng(seed)
    hidden, lengths = generator.permutation(50), generator.random((50, 50)) * 100
    lengths[generator.random((50, 50)) > 2 / 50] = np.inf
    lengths[hidden, np.roll(hidden, -1)] = generator.random(50) * 100
    assert nnopt.solve(TSP.from_matrix(lengths), seed=0, threads=1).feasible
