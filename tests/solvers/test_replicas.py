"""The kernels of the tuned path, in every lane type."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from nnopt import HopfieldNet
from nnopt.networks.weights import DenseWeights, SparseWeights
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.crossover import Crossover
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.serial import SerialLayout


def random_net(largest, size=30, kind=SparseWeights, seed=0):
    rng = np.random.default_rng(seed)
    half = np.triu(rng.integers(-largest, largest + 1, (size, size)), 1)
    half[0, 1], half[0, 2:] = 1, 0
    half[1::2] = np.sign(half[1::2])  # small weights too, which rounding would lose
    return HopfieldNet(kind(half + half.T), rng.integers(-3, 4, size))


LANE_TYPES = [(2, np.int8), (500, np.int16), (10**6, np.int32), (10**12, np.float64)]


@pytest.mark.parametrize(("largest", "dtype"), LANE_TYPES)
def test_every_lane_type_counts_exactly_and_settles(largest, dtype):
    net = random_net(largest)
    layout = LaneLayout(net)
    assert layout.net.bias.dtype == dtype
    check_energies_and_descent(net, layout)


@pytest.mark.parametrize("kind", [SparseWeights, DenseWeights])
@pytest.mark.parametrize("largest", [2, 500, 10**12])
def test_serial_replicas_count_exactly_and_settle(kind, largest):
    net = random_net(largest, kind=kind)
    check_energies_and_descent(net, SerialLayout(net, replicas=3))


def check_energies_and_descent(net, layout):
    replicas = layout.replicas(np.random.default_rng(0))
    replicas.randomize()
    replicas.sweep(net.reach.mean() / 10, 5)
    replicas.copy(np.array([0]), np.array([1]))
    states = [replicas.state(replica) for replica in range(layout.width)]
    assert states[0].tolist() == states[1].tolist() != states[2].tolist()
    assert replicas.energies().tolist() == [net.energy(state) for state in states]
    replicas.sweep(0.0, 100)
    settled = [replicas.state(replica) for replica in range(layout.width)]
    assert np.mean([net.is_stable(state) for state in settled]) > 0.5  # others walk on plateaus


@pytest.mark.parametrize(("leaves", "dtype"), [(127, np.int8), (128, np.int16), (32768, np.int32)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_hubs_field_does_not_overflow(leaves, dtype, sign):
    spokes = sparse.coo_array(
        (np.full(leaves, sign), (np.zeros(leaves, int), np.arange(1, leaves + 1))),
        (leaves + 1,) * 2,
    )
    net = HopfieldNet(spokes + spokes.T, np.append(0, np.full(leaves, 2)))
    layout = LaneLayout(net)
    assert layout.net.bias.dtype == dtype
    replicas = layout.replicas(np.random.default_rng(0))
    replicas.sweep(0.0, 2)
    assert replicas.state(0).tolist() == [int(sign > 0)] + [1] * leaves


def test_crossover_takes_the_better_part_of_each_state():
    pair = np.array([[0, 3], [3, 0]])
    net = HopfieldNet(sparse.block_diag([pair, pair, pair]), [-1, -1, -1, -1, -2, -2])
    first, second = np.array([[1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 1]], dtype=np.int8)
    state, gain = Crossover(net, Run()).combine([first, second])
    assert state.tolist() == [1, 1, 1, 1, 0, 0]
    assert gain == net.energy(first) - net.energy(state) == 1


def test_the_lanes_are_right_without_wide_registers():
    tests = [f"{__file__}::{test_every_lane_type_counts_exactly_and_settles.__name__}"]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests],
        env=os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"},
        check=True,
    )
