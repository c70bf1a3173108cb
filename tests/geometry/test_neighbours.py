"""Spaces, sites and neighbours, against all pairs."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from nnopt.geometry.distance import RULES, distances, matrix_metric, point_metric
from nnopt.geometry.neighbours import cheapest_edges, delaunay_edges, nearest_points
from nnopt.geometry.sites import Sites
from nnopt.geometry.space import Space, degrees_of, space_of
from nnopt.runtime.run import Run


def all_pairs(metric):
    cities = np.arange(metric.size)
    lengths = distances(metric, cities[:, None], cities)
    np.fill_diagonal(lengths, np.inf)
    return lengths


def stopped_run():
    run = Run()
    run.stop("callback")
    return run


@pytest.mark.parametrize("rule", RULES)
def test_the_nearest_in_space_are_the_nearest_by_the_rule(rule):
    points = np.random.default_rng(0).uniform(-80, 80, (150, RULES[rule].dimensions or 5))
    points[:4] = points[4]
    metric = point_metric(points, rule)
    lengths = all_pairs(metric)
    nearest = nearest_points(space_of(metric), 6, Run(threads=2))
    assert np.take_along_axis(lengths, nearest, 1) == pytest.approx(np.sort(lengths)[:, :6])


def test_the_cheapest_edges_count_the_penalties():
    generator = np.random.default_rng(0)
    metric, penalties = matrix_metric(generator.integers(9, size=(40, 40))), generator.random(40)
    costs = all_pairs(metric) + penalties
    assert (cheapest_edges(metric, penalties, 5, Run()) == costs.argsort()[:, :5]).all()
    assert cheapest_edges(metric, penalties, 99, Run()).shape == (40, 39)


def test_a_stopped_run_finds_no_neighbours():
    metric = point_metric(np.eye(3), "euclidean")
    assert nearest_points(space_of(metric), 2, stopped_run()) is None
    assert cheapest_edges(metric, np.zeros(3), 2, stopped_run()) is None


@pytest.mark.parametrize("rule", ["euclidean", "haversine"])
def test_the_triangulation_holds_the_spanning_tree(rule):
    generator = np.random.default_rng(0)
    metric = point_metric(generator.random((90, 2)) * 5 + generator.choice([0, 40], (90, 2)), rule)
    edges = {frozenset(edge) for edge in delaunay_edges(space_of(metric), np.arange(90)).tolist()}
    tree = minimum_spanning_tree(np.triu(all_pairs(metric), 1))
    assert {frozenset(edge) for edge in zip(*tree.nonzero(), strict=True)} <= edges
    assert len(edges) <= 3 * 90 - 6


def test_the_sphere_gives_its_degrees_back():
    places = np.array([(89.0, 179.0), (-45.0, -179.5), (0.0, 0.0)])
    assert degrees_of(space_of(point_metric(places, "haversine")).points) == pytest.approx(places)


def test_a_matrix_of_distances_in_a_plane_is_laid_out_exactly():
    points = np.random.default_rng(0).random((30, 2))
    laid_out = space_of(matrix_metric(cdist(points, points))).points
    assert cdist(laid_out, laid_out) == pytest.approx(cdist(points, points), abs=1e-6)


@pytest.mark.parametrize("entry", [0.0, -1.0, np.inf, 1e150])
def test_any_matrix_is_laid_out_at_finite_points(entry):
    matrix = np.where(np.eye(5), 0.0, entry)
    assert np.isfinite(space_of(matrix_metric(matrix)).points).all()


@pytest.mark.parametrize("axes", [2, 3, 12])
@pytest.mark.parametrize("outlier", [0, 1e15])  # which leaves the others in one cell of the curve
def test_sites_merge_equal_points_and_no_others(axes, outlier):
    generator = np.random.default_rng(axes)
    points = generator.integers(3, size=(40, axes))[generator.integers(40, size=200)] * 1.0
    points[0] += outlier
    sites = Sites(Space(points))
    assert len(sites) == len(np.unique(points, axis=0))
    assert (sites.space.points[sites.sites_of(np.arange(200))] == points).all()
    order = generator.permutation(len(sites))
    cities = sites.cities_in(order)
    assert sorted(cities) == list(range(200))
    visited = sites.sites_of(cities)
    assert visited[np.r_[True, np.diff(visited) != 0]].tolist() == order.tolist()


def test_cities_kept_apart_have_sites_of_their_own():
    site = Sites(Space(np.zeros((6, 2))), apart=[1, 4]).sites_of(np.arange(6))
    assert np.bincount(site)[site].tolist() == [4, 1, 4, 4, 1, 4]


def test_sites_follow_the_z_order_curve():
    grid = np.random.default_rng(0).permutation(np.argwhere(np.ones((4, 4))))
    quadrants = Sites(Space(grid * 1.0)).space.points.reshape(4, 4, 2) // 2
    assert (quadrants == quadrants[:, :1]).all()


def test_neighbours_in_many_axes_are_exact_far_from_the_origin_and_among_repeats():
    points = 1e6 + np.random.default_rng(0).random((300, 40))
    points[:3] = points[3]
    apart = cdist(points, points) + np.diag(np.full(300, np.inf))
    nearest = nearest_points(Space(points), 6, Run(threads=2))
    assert np.take_along_axis(apart, nearest, 1) == pytest.approx(np.sort(apart)[:, :6])
