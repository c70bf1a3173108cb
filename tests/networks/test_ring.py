import numpy as np
import pytest

from nnopt import TSP, InputError, Ring
from nnopt.runtime.run import Run
from nnopt.tours.encoders.circuit import sites_of

POINTS = np.random.default_rng(0).random((300, 2))


def length(ring):
    return np.linalg.norm(ring.neurons - np.roll(ring.neurons, 1, axis=0), axis=1).sum()


def grown(points, seed=0, rate=1.0, pull=0.0):
    ring = Ring(points, seed)
    for size in (10, 30, 100, 300):
        ring.grow(size)
        ring.train(rate, pull)
    return ring


def test_each_size_keeps_the_cities_of_the_one_before():
    ring, held = Ring(POINTS, seed=0), set()
    for size in (1, 2, 3, 20, 21, 300):
        ring.grow(size)
        ring.train(1.7, 1.0)
        assert held < set(ring.tour())
        held = set(ring.tour())
        assert len(held) == len(ring.neurons) == ring.size == size
    ring.grow(10**6)
    assert ring.size == 300


def test_cold_training_shortens_the_ring_until_it_is_stable_on_the_cities():
    ring = grown(POINTS)
    lengths = [length(ring)]
    while ring.train():
        lengths.append(length(ring))
    assert len(lengths) > 1
    assert (np.diff(lengths) < 0).all()
    assert (ring.neurons == POINTS[ring.tour()]).all()


def test_points_on_a_circle_are_joined_in_turn():
    angles = np.random.default_rng(0).permutation(60) * 2 * np.pi / 60
    ring = grown(np.c_[np.cos(angles), np.sin(angles)])
    while ring.train():
        pass
    assert length(ring) == pytest.approx(120 * np.sin(np.pi / 60))


@pytest.mark.parametrize("rate", [0.5, 1.0, 1.5])
def test_the_winner_moves_by_kohonens_rule(rate):
    ring = Ring([(0, 0), (8, 4)])
    ring.grow(2)
    ring.train(rate)
    assert [8 * rate, 4 * rate] in ring.neurons.tolist()


def test_on_the_sphere_neurons_stay_among_cities_across_the_date_line():
    places = POINTS * 4 + [10, 178]
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    neurons = grown(sites_of(TSP.from_points(places, "haversine")), rate=0.8, pull=0.3).neurons
    assert (abs(neurons[:, 0] - 12) < 2.5).all()
    assert (abs(neurons[:, 1]) > 177.5).all()


def test_a_stopped_run_still_takes_in_every_city():
    ring, run = Ring(np.r_[POINTS, POINTS[:9]]), Run()
    run.stop("callback")
    ring.grow(309, run)
    ring.train()
    assert sorted(ring.tour()) == list(range(309))


def test_a_seed_repeats_and_a_restart_varies():
    first, second = (grown(POINTS, 5, 1.7, 1.0) for _ in range(2))
    assert first.tour().tolist() == second.tour().tolist()
    second.restart()
    assert len(second.neurons) == 1
    second.grow(300)
    second.train()
    assert sorted(first.tour()) == sorted(second.tour())
    assert first.tour().tolist() != second.tour().tolist()


@pytest.mark.parametrize("points", [[], [1, 2], [[1], [2]], [[0, np.nan]], [[0, 1e200]]])
def test_bad_points_are_refused(points):
    with pytest.raises(InputError, match="finite coordinates"):
        Ring(points)
