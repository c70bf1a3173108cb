import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nnopt import InputError, evaluate
from nnopt.problems.tour.checks import MAX_MATRIX_CITIES, MAX_POINTS
from nnopt.problems.tour.problem import TSP

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
INF = math.inf


def faults(problem, tour):
    return {v.name: v.detail for v in evaluate(problem, tour).violations}


@pytest.mark.parametrize(
    ("rule", "other", "distance"),
    [
        ("EUC_2D", (0, 4.5), 5),
        ("EUC_2D", (0, 2.5), 3),
        ("CEIL_2D", (1, 1), 2),
        ("ATT", (10, 0), 4),
        ("GEO", (0, -0.50), 93),
        ("GEO", (1, 83), 9240),
        ("GEO", (0, 0), 1),
        ("MAN_2D", (1.3, 1.3), 3),
        ("MAX_2D", (1.3, -2.5), 3),
        ("EUC_3D", (1, 2, 2), 3),
        ("MAN_3D", (1, 2, 2.5), 6),
        ("MAX_3D", (1, 2, -7.4), 7),
    ],
)
def test_tsplib_rules(rule, other, distance):
    problem = TSP.from_points([(0,) * len(other), other], rule, closed=False)
    length = evaluate(problem, [0, 1]).objective
    assert (length, type(length)) == (distance, int)


@pytest.mark.parametrize("axes", [1, 2, 3, 7])
@pytest.mark.parametrize(("rule", "theirs"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_unrounded_rules_agree_with_scipy(axes, rule, theirs):
    points = np.random.default_rng(axes).normal(size=(9, axes))
    expected = np.trace(cdist(points, np.roll(points, 1, axis=0), theirs))
    assert evaluate(TSP.from_points(points, rule), range(9)).objective == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ends", "degrees"),
    [([(0, 179.5), (0, -179.5)], 1), ([(89, 0), (89, 180)], 2), ([(90, 10), (-90, 70)], 180)],
)
def test_great_circles_cross_the_date_line_and_the_poles(ends, degrees):
    path = TSP.from_points(ends, "haversine", closed=False)
    assert evaluate(path, [0, 1]).objective == pytest.approx(degrees * 111.195, rel=1e-5)


def test_violations_are_named_in_the_users_labels():
    problem = TSP.from_points(SQUARE, labels="abcd")
    assert faults(problem, [2, 3, 0, 1]) == {}
    assert faults(problem, [0, 1, 1, 3]) == {"missing city": "'c'", "repeated city": "'b'"}
    assert faults(problem, [0, 1, 2, 3, 4, -1]) == {"unknown city": "4, -1"}
    assert list(faults(problem, [])) == ["missing city"]
    assert evaluate(problem, ["a", "c", "b", "d"]).objective == pytest.approx(2 + 2 * 2**0.5)


def test_an_open_path_keeps_its_ends_and_a_closed_tour_may_begin_anywhere():
    path = TSP.from_points(SQUARE, closed=False, start=1, end=0)
    assert evaluate(path, [1, 2, 3, 0]).objective == 3
    assert list(faults(path, [0, 3, 2, 1])) == ["wrong start", "wrong end"]
    assert evaluate(TSP.from_points(SQUARE, start=2), [0, 1, 2, 3]).feasible


def test_fixed_edges_are_directed_only_where_distances_are():
    assert faults(TSP.from_points(SQUARE, fixed_edges=[(0, 2)]), [2, 0, 1, 3]) == {}
    oneway = TSP.from_matrix(np.arange(16).reshape(4, 4), fixed_edges=[(0, 2)])
    assert faults(oneway, [2, 0, 1, 3]) == {"fixed edge absent": "0 to 2"}


def test_a_forbidden_edge_is_never_a_length():
    problem = TSP.from_matrix([[INF, 1, INF], [5, np.nan, 1], [1, 5, 9]])
    assert evaluate(problem, [0, 1, 2]).objective == 3
    assert faults(problem, [0, 2, 1]) == {"forbidden edge": "0 to 2"}
    assert evaluate(problem, [0, 2, 1]).objective == INF


def test_the_users_arrays_are_neither_changed_nor_shared():
    matrix = np.full((3, 3), 2.0)
    problem = TSP.from_matrix(matrix)
    assert (matrix == 2).all()
    matrix[:] = 7
    assert evaluate(problem, [0, 1, 2]).objective == 6


def test_asymmetry_is_seen_anywhere_in_a_large_matrix():
    matrix = np.ones((600, 600))
    assert TSP.from_matrix(matrix).symmetric
    matrix[599, 300] = 2
    assert not TSP.from_matrix(matrix).symmetric


def test_reordering_keeps_the_problem():
    matrix = np.random.default_rng(0).random((6, 6))
    problem = TSP.from_matrix(matrix, False, "b", "e", labels="abcdef", fixed_edges=[(0, 2)])
    shuffled = problem.reordered(np.array([3, 5, 0, 4, 1, 2]))
    assert evaluate(shuffled, list("bacdfe")) == evaluate(problem, list("bacdfe"))
    assert evaluate(shuffled, list("bacdfe")).feasible


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        ([], {}, "no cities"),
        (None, {}, "2-D array"),
        ([1, 2, 3], {}, "a row for each city"),
        ([(0, 0), (1,)], {}, "differ in length"),
        ([("a", "b")], {}, "real numbers"),
        ([(1j, 0)], {}, "real numbers"),
        ([(0, 0), (1, np.nan)], {}, "city 1 has the coordinate nan"),
        ([(0, 0), (1, None)], {}, "nan"),
        (np.ma.masked_equal(SQUARE, 1), {}, "nan"),
        ([(0, 0), (1e200, 0)], {}, "at most"),
        ([(0, 0), (1e-200, 0)], {}, "scale them up"),
        ([(0, 0), (2**53, 0)], {"metric": "EUC_2D"}, r"2\^53"),
        ([(0, 0, 0)], {"metric": "EUC_2D"}, "takes 2 coordinates"),
        ([(120, 30)], {"metric": "haversine"}, "latitude 120"),
        (SQUARE, {"metric": "euclid"}, "unknown distance rule"),
        (SQUARE, {"start": 4}, "no city 4"),
        (SQUARE, {"start": -1}, "no city -1"),
        (SQUARE, {"end": 1}, "closed=False"),
        (SQUARE, {"closed": False, "start": 1, "end": 1}, "cannot end where it starts"),
        (SQUARE, {"labels": "abc"}, "3 labels for 4"),
        (SQUARE, {"labels": "abca"}, "'a' occurs 2 times"),
        (SQUARE, {"labels": ["Rome", "b", "c", "d"], "start": "Roma"}, "did you mean 'Rome'"),
        (SQUARE, {"fixed_edges": [(0, 4)]}, "pairs of positions"),
        (SQUARE, {"fixed_edges": [(1, 1)]}, "cycle"),
        (SQUARE, {"fixed_edges": [(0, 1), (0, 2), (0, 3)]}, "too many fixed edges"),
        (SQUARE, {"fixed_edges": [(0, 1), (1, 2), (2, 0)]}, "cycle"),
        (SQUARE, {"fixed_edges": [(0, 1), (1, 2)], "closed": False, "start": 1}, "too many"),
        (SQUARE, {"fixed_edges": [(0, 1)], "closed": False, "start": 0, "end": 1}, "past the"),
        (np.broadcast_to(0.0, (MAX_POINTS + 1, 2)), {}, "the limit"),
    ],
)
def test_bad_points_are_refused(points, options, cause):
    with pytest.raises(InputError, match=cause):
        TSP.from_points(points, **options)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[0, np.nan], [1, 0]], "from 0 to 1 is nan"),
        ([[0, -INF], [1, 0]], "-inf"),
        ([[0, 2**53 + 1], [1, 0]], r"2\^53"),
        ([[0, 10**30], [1, 0]], r"2\^53"),
        (np.broadcast_to(0, (MAX_MATRIX_CITIES + 1,) * 2), "the limit"),
    ],
)
def test_bad_matrices_are_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        TSP.from_matrix(matrix)


@pytest.mark.parametrize(
    "tour", [None, "0123", {0, 1}, [0, 1.5], [[0, 1], [2, 3]], [True], [10**30]]
)
def test_what_cannot_be_a_tour_is_refused(tour):
    with pytest.raises(InputError):
        evaluate(TSP.from_points(SQUARE), tour)
