import numpy as np
import pytest

import nnopt
from nnopt.runtime.run import Run
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.geometry.leaps import share_of_leaps

SQUARE = np.random.default_rng(0).random((1200, 2))


def share(points):
    circuit = Circuit(nnopt.TSP.from_points(points))
    return share_of_leaps(circuit.metric, circuit.sites, Run())


def test_the_gaps_between_clusters_are_leaps():
    # A least spanning tree of n uniform points in a unit square is about 0.66 sqrt(n) long.
    gaps, within = 2 * 9, 3 * 0.66 * 400**0.5
    three = SQUARE + np.array([10, 0]) * (np.arange(1200) % 3)[:, None]
    assert share(three) == pytest.approx(gaps / (gaps + within), rel=0.05)


@pytest.mark.parametrize("points", [SQUARE, SQUARE * [1, 0], SQUARE[:3], np.zeros((50, 2))])
def test_an_even_map_has_none(points):
    assert share(points) == 0
