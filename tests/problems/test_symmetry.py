import numpy as np
import pandas as pd
import pytest

import nnopt
from nnopt import TSP, InputError

FULL = np.array([[0, 2, 9, 4], [2, 0, 3, 8], [9, 3, 0, 6], [4, 8, 6, 0]], float)
BELOW = np.tri(4, k=-1, dtype=bool)
HALVES = {
    "upper": np.triu(FULL),
    "lower": np.tril(FULL).astype(int),
    "nan": np.where(BELOW, np.nan, FULL),
    "masked": np.ma.masked_array(FULL, BELOW.T),
    "diagonal": np.triu(FULL) + 999 * np.eye(4),
}


@pytest.mark.parametrize("half", HALVES.values(), ids=HALVES)
def test_one_triangle_is_refused_or_mirrored(half):
    with pytest.raises(InputError, match=r"triangle.*symmetric=True"):
        TSP.from_matrix(half)
    problem = TSP.from_matrix(half, symmetric=True)
    assert problem.symmetric
    assert problem.fingerprint() == TSP.from_matrix(FULL).fingerprint()


def test_a_zero_triangle_can_be_one_way():
    problem = TSP.from_matrix(np.triu(FULL), symmetric=False)
    assert nnopt.evaluate(problem, [3, 2, 1, 0]).objective == 4


def test_an_infinite_triangle_is_meant_unless_the_matrix_is_symmetric():
    half = np.where(BELOW, np.inf, FULL)
    assert not nnopt.evaluate(TSP.from_matrix(half), range(4)).feasible
    assert nnopt.evaluate(TSP.from_matrix(half, symmetric=True), range(4)).objective == 15


def test_an_empty_cell_takes_the_way_back_in_a_symmetric_matrix():
    matrix = np.ma.masked_array(FULL.copy())
    matrix[0, 1] = matrix[3, 2] = matrix[0, 2] = matrix[2, 0] = np.ma.masked
    problem = TSP.from_matrix(matrix, symmetric=True)
    assert nnopt.evaluate(problem, range(4)).objective == 15
    assert not nnopt.evaluate(problem, [0, 2, 1, 3]).feasible


@pytest.mark.parametrize("back", [3.001, 4, 0, np.inf])
def test_real_disagreement_is_one_way_or_refused(back):
    matrix = FULL.copy()
    matrix[2, 1] = back
    matrix[0, 2] = matrix[2, 0] = 1e15
    assert not TSP.from_matrix(matrix).symmetric
    with pytest.raises(InputError, match="from 'B' to 'C' is 3, and back is"):
        TSP.from_matrix(matrix, labels="ABCD", symmetric=True)


@pytest.mark.parametrize(("dtype", "noise"), [(np.float64, 9), (np.float64, 0.05), (np.float32, 1)])
def test_rounding_does_not_make_a_matrix_one_way(dtype, noise):
    rng = np.random.default_rng(0)
    series = rng.normal(size=40) + noise * rng.normal(size=(300, 40))
    matrix = 1 - np.corrcoef(series, dtype=dtype)
    assert not np.array_equal(matrix, matrix.T)
    problem = TSP.from_matrix(matrix)
    assert problem.symmetric
    assert np.array_equal(problem.metric.data, problem.metric.data.T)
    own = matrix[np.arange(300), np.roll(np.arange(300), -1)].sum(dtype=float)
    assert problem.objective(np.arange(300)) == pytest.approx(own, rel=1e-6)
    assert not TSP.from_matrix(matrix, symmetric=False).symmetric


def test_one_way_fixed_edges_keep_their_direction_in_an_even_matrix():
    problem = TSP.from_matrix(FULL, symmetric=False, fixed_edges=[(1, 0)])
    assert not nnopt.evaluate(problem, range(4)).feasible


def test_a_frame_with_an_empty_triangle_follows_the_same_rule():
    half = pd.DataFrame(HALVES["nan"], list("abcd"), list("abcd"))[list("dbca")]
    with pytest.raises(InputError, match="symmetric=True"):
        TSP.from_matrix(half)
    assert np.array_equal(TSP.from_matrix(half, symmetric=True).distances(), FULL)
    assert TSP.from_matrix(half, symmetric=False).distance("b", "a") == np.inf
