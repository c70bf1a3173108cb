"""The dynamics follow the equations of docs/how/graph-networks.md."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from nnopt.graphs.network.complement import ComplementReplica
from nnopt.graphs.network.inhibition import ColourWeights, ComplementWeights
from nnopt.graphs.network.winner_take_all import ColourReplica, _update_groups
from nnopt.networks.hopfield import HopfieldNet

GRAPH = nx.to_numpy_array(nx.gnp_random_graph(14, 0.6, seed=0))


def split_mix(state):
    """Yield the kernels' random numbers from this state on, as shares of 1."""
    while True:
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            bits = (bits ^ bits >> shift) * factor % 2**64
        yield ((bits ^ bits >> 31) >> 32) / 2**32


def test_a_clique_net_follows_metropolis_rule():
    generator = np.random.default_rng(0)
    bias, weights = generator.uniform(0.6, 1.4, 14), -1.2 * (1 - np.eye(14) - GRAPH)
    net = HopfieldNet(ComplementWeights(sparse.csr_array(GRAPH, dtype=np.int8), 1.2), bias)
    replica = ComplementReplica(net, generator)
    live, noise, lengths = replica._replica, replica._net.noise / bias.mean(), set()
    assert noise.mean() == pytest.approx(1, abs=0.01)
    for _ in range(400):
        x, chance = live.state.copy(), split_mix(int(live.random[0]))
        left, length = live.progress["sweeps_left"][0] - 1, live.progress["sweeps"][0]
        if left < 0 or not x.any():
            x = np.eye(14)[int(next(chance) * 14)]
        else:
            temperature = bias.mean() * (0.075 + (0.3 - 0.075) * left / length) if left else 0
            active = live.active[int(next(chance) * x.sum())]
            around = GRAPH[active].nonzero()[0]
            around = np.roll(around, -int(next(chance) * len(around)))
            first = int(next(chance) * len(noise))
            for draw, i in enumerate([*around, active], first):
                x[i] ^= (2 * x[i] - 1) * (weights[i] @ x + bias[i]) < temperature * noise[
                    draw % 4096
                ]
            lengths.add(length)
        replica.advance(1)
        assert live.state.tolist() == x.tolist()
    assert lengths == {4, 64}


def colour_phase(graph, bias, winners, generator):
    weights = ColourWeights(sparse.csr_array(graph, dtype=np.int8), bias.shape[1])
    net = HopfieldNet(weights, bias.ravel())
    replica = ColourReplica(net, generator, np.eye(bias.shape[1])[winners].ravel())
    replica._begin_phase()
    return replica._phase


def test_a_clashing_group_follows_its_fields_and_its_gain_grows():
    generator = np.random.default_rng(0)
    half = np.triu(GRAPH * generator.integers(1, 4, GRAPH.shape))
    graph, bias, winners = half + half.T, generator.random((14, 3)), generator.integers(3, size=14)
    phase, gains = colour_phase(graph, bias, winners, generator), np.ones(14)
    for _ in range(100):
        _update_groups(phase, 1, 0.0, True)
        (vertex,) = np.flatnonzero(phase.gains != gains)
        assert graph[vertex] @ (winners == winners[vertex]) > 0
        winners[vertex] = (bias[vertex] - graph[vertex] * gains @ np.eye(3)[winners]).argmax()
        gains[vertex] += 1
        assert (phase.winners.tolist(), phase.gains.tolist()) == (winners.tolist(), gains.tolist())


def test_a_thermal_update_samples_its_group_by_softmax():
    generator, bias = np.random.default_rng(0), np.array([[1.9, 0.2, 0.7]] * 2)
    graph, temperature, counts = 2 * (1 - np.eye(2)), 0.3, np.zeros(3)
    for _ in range(1000):
        phase = colour_phase(graph, bias, [0, 0], generator)
        _update_groups(phase, 1, temperature, False)
        counts[phase.winners.max()] += 1  # The other vertex keeps the colour 0.
    odds = np.exp((bias[0] - [2, 0, 0]) / (2 * temperature))  # The mean weight is 2.
    assert counts / counts.sum() == pytest.approx(odds / odds.sum(), abs=0.04)
    assert phase.gains.tolist() == [1, 1]
