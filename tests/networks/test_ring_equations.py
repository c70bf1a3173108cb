"""Both kernels of the elastic ring, against the equations in docs/how/ring.md."""

import numpy as np
import pytest

from nnopt import Ring
from nnopt.networks.hot_chain import RANKS, HotChain, shake_chain
from nnopt.runtime.rng import random_bits, random_state

RATE, PULL, FATIGUE = 1.7, 0.8, 0.15


def won(order, city, x, neurons, rivals, handicap=0.0):
    """Return the order after a city has won a segment at one of `rivals`, and the point w.

    The city comes first in it. Its last winner competes too, with a handicap.
    """
    rest = np.roll(order, -order.index(city))[1:]
    ahead = np.roll(rest, -1)
    a, b = neurons[rest], neurons[ahead]
    stretch = np.linalg.norm([x - a, x - b, a - b], axis=2).T @ [1, 1, -1]
    stretch[-1] += handicap
    stretch[:-1][~(np.isin(rest, rivals) | np.isin(ahead, rivals))[:-1]] = np.inf
    at = stretch.argmin()
    a, side = a[at], b[at] - a[at]
    w = a + side * np.clip((x - a) @ side / (side @ side), 0, 1)
    return [city, *np.roll(rest, -1 - at).tolist()], w


@pytest.mark.parametrize("axes", [2, 3])
def test_the_short_rule(axes):
    random = np.random.default_rng(axes)
    ring = Ring(random.random((40, axes)), seed=0)
    ring.grow(40)
    ring.train()
    order, neurons, moves = ring.winners().tolist(), ring.chain.neurons.copy(), 0
    for city in random.integers(40, size=300).tolist():
        moves += ring.train(RATE, PULL, slice(city, city + 1))
        x = ring.sites.space.points[city]
        order, w = won(order, city, x, neurons, ring.near[city])
        neurons[city] = x + (RATE - 1) * (x - w)
        for u in order[1], order[-1]:
            neurons[u] += PULL * ((x - w) + 0.7 * (w - neurons[u]))
        assert ring.chain.after[order].tolist() == [*order[1:], city]
        assert ring.chain.neurons == pytest.approx(neurons)
    assert moves > 10


@pytest.mark.parametrize("axes", [2, 4])
def test_the_long_rule(axes):
    random, size, heat = np.random.default_rng(axes), 40, 1.3
    points, spacing = random.random((size, axes), np.float32), random.random(size, np.float32)
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1:].astype(np.uint32)
    by_pairs = points.reshape(size, -1, 2).transpose(1, 0, 2).copy()
    shown = np.arange(size, dtype=np.uint32)
    links, near = (np.roll(shown, -1), np.roll(shown, 1)), np.take(nearest, RANKS, axis=1)
    norm = Ring(points).sites.space.norm
    chain = HotChain(by_pairs, by_pairs.copy(), *links, shown, near, spacing, norm)
    order, neurons, stream = shown.tolist(), points.astype(float), random_state(random)
    for _ in range(300):
        with np.errstate(over="ignore"):  # The kernel's next draw gives the city and its rivals.
            group, city = divmod(int(random_bits.py_func(stream.copy())), 2**32)
        city, first = city * size >> 32, 3 + 4 * (group * 3 >> 32)
        shake_chain(chain, 0, 1, (heat, heat), (RATE, PULL, FATIGUE), stream)
        x, last_winner = points[city], order[order.index(city) - 1]
        rivals = [last_winner, *nearest[city, :3], *nearest[city, first : first + 4]]
        order, w = won(order, city, x, neurons, rivals, heat * FATIGUE * spacing[city])
        neurons[city] = x + heat * (RATE - 1) * (x - w)
        for u in order[1], order[-1]:
            neurons[u] += heat * PULL * (0.35 * (x - w) + 0.24 * (w - neurons[u]))
        for u in order[2], order[-2]:
            neurons[u] += heat * PULL * 0.12 * (x - neurons[u])
        assert chain.after[order].tolist() == [*order[1:], city]
        assert np.hstack(chain.neurons) == pytest.approx(neurons, abs=1e-4)
