import numpy as np
import pytest

from nnopt import TSP, Ring
from nnopt.networks.hot_chain import NEAR_CITIES
from nnopt.networks.hot_ring import HotRing
from nnopt.tours.encoders.circuit import sites_of


def heated(points, learning=(1.7, 1.0, 0.15)):
    ring = Ring(points, seed=0)
    ring.neighbours = NEAR_CITIES
    ring.grow(len(ring.sites))
    ring.train()
    hot = HotRing(ring, learning)
    return ring, hot, hot.follow()


@pytest.mark.parametrize("axes", [2, 3, 6])
@pytest.mark.parametrize(
    ("metric", "power"), [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf)]
)
def test_without_heat_each_city_ends_in_its_cheapest_segment(metric, power, axes):
    points = np.random.default_rng(axes).random((16, axes))  # So all are near each other.
    ring, hot, sharp = heated(sites_of(TSP.from_points(points, metric)))
    hot.shake(1000, 3.0, 3.0)
    hot.shake(5000, 0.0, 0.0)
    assert sharp
    assert sorted(ring.tour()) == list(range(16))
    lengths = np.linalg.norm(points[:, None] - points, power, axis=2)
    for place in range(16):
        city, *rest = np.roll(ring.tour(), -place)
        ends = np.roll(rest, -1)
        stretches = lengths[city, rest] + lengths[city, ends] - lengths[rest, ends]
        assert stretches[-1] <= stretches.min() + 1e-5


def test_fatigue_alone_moves_cities_of_a_stable_ring():
    points, moved = np.random.default_rng(0).random((200, 2)), []
    for fatigue in 0.0, 0.5:
        ring, hot, _ = heated(points, (1.0, 0.0, fatigue))
        while ring.train():
            pass
        stable = ring.tour()
        hot.shake(2000, 1.0, 1.0)
        moved.append((ring.tour() != stable).any())
    assert moved == [False, True]


@pytest.mark.parametrize("size", [2, 3, 5, 40])
def test_any_heat_leaves_one_closed_chain(size):
    ring, hot, _ = heated(np.random.default_rng(0).random((size, 2)))
    hot.shake(5000, 100.0, 100.0)  # The neurons fly apart until they overflow.
    assert sorted(ring.tour()) == list(range(size))
