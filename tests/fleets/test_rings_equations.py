"""The kernel of a fleet's rings, against the equations in docs/how/fleet-networks.md."""

from itertools import pairwise

import numpy as np
import pytest

from nnopt.fleets.network.competition import Epoch, show_stops
from nnopt.fleets.network.state import NO_RING, Kinds, Orders, idle_rings
from nnopt.geometry.space import Space
from nnopt.runtime.rng import random_state

STOPS, FIXED_COST = 12, 0.2
CAPACITY = np.array([4.0, 5.0])
RATE, PULL, WEIGHT, LEAST, MOST = 1.4, 0.5, 0.03, 0.05, 0.06


def shown(stop, points, demands, neurons, rings, penalty, conscience):
    """Apply the equations in place. Neuron 0 stands for every anchor."""
    own = next(r for r, ring in enumerate(rings) if stop in ring)
    size, excess = len(rings[own]), demands[rings[own]].sum(axis=0) - CAPACITY
    conscience[own] = np.maximum(conscience[own] + 0.7 * excess / size, 0)
    penalty[own] *= (1 + 0.5 / size) ** (1 if (excess > 0).any() else -1)
    penalty[own] = np.clip(penalty[own], LEAST, MOST)
    rings[own].remove(stop)
    if not rings[own]:
        penalty[own] = conscience[own] = 0
    x, q, bids = points[stop], demands[stop], []
    for r, ring in enumerate(rings):
        excess = demands[ring].sum(axis=0) - CAPACITY
        added = np.maximum(excess + q, 0) - np.maximum(excess, 0)
        felt = excess + conscience[r]
        rise = np.maximum(felt + q, 0) ** 2 - np.maximum(felt, 0) ** 2
        toll = max(penalty[r], LEAST) * added.sum() + WEIGHT * rise.sum() + FIXED_COST * (not ring)
        for at, (a, b) in enumerate(pairwise([0, *ring, 0])):
            sides = x - neurons[a], x - neurons[b], neurons[a] - neurons[b]
            bids.append((np.linalg.norm(sides, axis=1) @ [1, 1, -1] + toll, r, at, a, b))
    _, r, at, a, b = min(bids)
    rings[r].insert(at, stop)
    side = neurons[b] - neurons[a]
    w = neurons[a] + side * np.clip((x - neurons[a]) @ side / (side @ side or 1), 0, 1)
    neurons[stop] = w + RATE * (x - w)
    for u in {a, b} - {0}:
        neurons[u] += PULL * ((x - w) + 0.7 * (w - neurons[u]))
    return r != own


@pytest.mark.parametrize("seed", range(4))
def test_each_showing_follows_the_equations(seed):
    random = np.random.default_rng(seed)
    points, demands = random.random((STOPS + 1, 2)), 2 * random.random((STOPS + 1, 2))
    orders = Orders(demands, np.full(STOPS + 1, np.inf))
    # Each ring is a kind of its own, and every stop is near every other, so all segments compete.
    capacity, fixed_costs = np.tile(CAPACITY, (3, 1)), np.full(3, FIXED_COST)
    kinds = Kinds(np.ones(3, np.int64), np.zeros((3, 2), np.int64), capacity, fixed_costs)
    state, stops = idle_rings(points, kinds), np.arange(1, STOPS + 1, dtype=np.int32)
    near = np.array([stops[stops != stop] for stop in stops], np.uint32)
    rings, anchors = [[1, 2, 3, 4, 5, 6, 7], [8, 9, 10], [11, 12]], STOPS + 1 + 2 * np.arange(3)
    for anchor, ring in zip(anchors, rings, strict=True):
        path = [anchor, *ring, anchor + 1]
        state.chain.after[path[:-1]], state.chain.before[path[1:]] = path[1:], path[:-1]
        state.ring[ring] = number = state.ring[anchor]
        state.size[number], state.first_idle[number] = len(ring), NO_RING
        state.room[number] -= demands[ring].sum(axis=0)
    epoch = Epoch(RATE, PULL, WEIGHT, LEAST, MOST, drops_optional=False)
    scratch, stream = np.empty(64, np.int32), random_state(random)
    neurons, penalty, conscience, moves = points.copy(), np.zeros(3), np.zeros((3, 2)), 0

    for turn in random.integers(STOPS, size=(150, 1)):
        show_stops(state, Space(points), orders, kinds, stops, near, turn, scratch, epoch, stream)
        moves += shown(1 + turn[0], points, demands, neurons, rings, penalty, conscience)
        for anchor, ring in zip(anchors, rings, strict=True):
            if len(ring) == 2 and state.chain.after[anchor] == ring[1]:  # Both ways round tie.
                ring.reverse()
            assert state.chain.after[[anchor, *ring]].tolist() == [*ring, anchor + 1]
        assert state.chain.neurons == pytest.approx(np.vstack([neurons, points[[0] * 6]]))
        assert state.penalty == pytest.approx(penalty)
        assert state.conscience == pytest.approx(conscience)
    assert moves > 5
    assert conscience.any()
