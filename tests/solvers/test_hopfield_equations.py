"""The dynamics follow the equations of docs/how/hopfield.md and docs/how/annealing.md."""

import itertools

import numpy as np
import pytest

from nnopt import Groups, HopfieldNet, HopfieldTank
from nnopt.networks.weights import DenseWeights, SparseWeights
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.exchange import ExchangeReplicas
from nnopt.solvers.annealing.noise import NOISE_SIZE
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.arrays import Arrays
from nnopt.solvers.bifurcation import _Particles
from nnopt.solvers.tank import relax

N = 10
NUMBERS = np.random.default_rng(0)
HALF = np.triu(NUMBERS.choice([-5, -3, -2, -1, 1, 2, 3, 4], (N, N)), 1)
W, B = (HALF + HALF.T).astype(float), NUMBERS.integers(-4, 5, N).astype(float)
A = np.array([[1, 1, 1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 2, 1, 3, 1, 0, 0]], float)
LOWER, UPPER, STRENGTH = np.array([2.0, 1.0]), np.array([2.0, 3.0]), np.array([3.3, 0.7])
GROUPS = Groups(A, LOWER, UPPER, STRENGTH)
EYE = np.eye(N)


def cost(x):
    return -((x @ W / 2 + B) * x).sum(axis=-1)


def miss(sums):
    return sums - sums.clip(LOWER, UPPER)


@pytest.mark.parametrize("kind", [SparseWeights, DenseWeights])
def test_the_discrete_net_follows_its_fields(kind):
    def energy(x):
        return cost(x) + miss(x @ A.T) ** 2 @ STRENGTH

    def would_change(x):
        field = energy(x * (1 - EYE)) - energy(np.maximum(x, EYE))
        return np.where(field == 0, x, field > 0) != x

    net, firsts = HopfieldNet(kind(W), B, GROUPS), []
    for seed in range(300):
        x = np.ones(N)
        trajectory = net.settle(x, seed)
        for neuron in trajectory.neurons:
            assert would_change(x)[neuron]
            x[neuron] = 1 - x[neuron]
        assert not would_change(x).any()
        firsts.append(trajectory.neurons[0])
    unstable = would_change(np.ones(N))
    shares = np.bincount(firsts, minlength=N) / len(firsts)
    assert shares == pytest.approx(unstable / unstable.sum(), abs=0.06)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("hot", "cold", "self_coupling"), [(1, 1, 0), (1.5, 0.2, 0.3)])
def test_continuous_neurons_follow_hopfield_and_tanks_equation(grouped, hot, cold, self_coupling):
    net, run, seen = HopfieldNet(W, B, GROUPS if grouped else None), Run(seed=0), []
    run.listener, run.watched = seen.append, True
    relax(net, run, HopfieldTank(hot, cold, steps=25, self_coupling=self_coupling))
    assert len(seen) == 25

    noise, v = Run(seed=0).generator().standard_normal((2, N)), net.resting_activity()
    scale = 2 * np.linalg.norm(W @ (noise[0] * v * (1 - v))) + np.linalg.norm(W @ v + B) / 4
    scale /= np.sqrt(N)
    bias = B + 1e-3 * scale * noise[1]
    u, m, dt, drift = W @ v + bias, np.zeros(2), 0.5, np.zeros(N)
    for report in seen:
        t = scale * hot * (cold / hot) ** report.done
        for _ in range(2 * grouped):
            v = 1 / (1 + np.exp(-(u + m @ A) / t))
            response, most = A**2 @ ((A != 0).sum(axis=0) * v * (1 - v)), 2 / A.max(axis=1)
            up, down = m + t * ((np.array([LOWER, UPPER]) - A @ v) / response).clip(-most, most)
            m = up.clip(0) + down.clip(max=0)
        v = 1 / (1 + np.exp(-(u + m @ A) / t))
        last, drift = drift, W @ v + bias + self_coupling * scale * (v - 0.5) - u
        dt = dt / 2 if drift @ last < 0 else min(1.1 * dt, 0.5)
        u = u + dt * drift
        assert report.state == pytest.approx(v, abs=1e-6)


@pytest.mark.parametrize("discrete", [False, True])
def test_simulated_bifurcation_follows_its_equations(discrete):
    particles = _Particles(HopfieldNet(W, B), 3, Arrays(), np.random.default_rng(0))
    particles._discrete = discrete  # The rule that a GPU may choose.
    p, q, spring = particles._position.copy(), particles._momentum.copy(), 1.0
    pull = W.sum(axis=1, keepdims=True) + 2 * B[:, None]
    gain = 0.5 / np.sqrt(((W**2).sum() + (pull**2).sum()) / N)
    dt, fading = float(particles._time_step), 0.05
    assert dt == pytest.approx(min(1.25, 1.8 / np.sqrt(1 + gain * np.linalg.norm(W, 2))), rel=0.05)
    for step in range(12):
        spring = spring * (1 - fading * (1 - 0.3 * p**2))
        q = q + dt * (gain * (W @ (np.sign(p) if discrete and step else p) + pull) - spring * p)
        p = p + dt * q
        p, q = p.clip(-1, 1), q * (abs(p) < 1)
    particles.advance(12, fading)
    assert 0 < (abs(p) == 1).mean() < 1
    assert particles._position == pytest.approx(p, abs=1e-3)
    assert particles._momentum == pytest.approx(q, abs=1e-3)


LAYOUTS = [LaneLayout, lambda net: SerialLayout(net, 32)]


@pytest.mark.parametrize("make", LAYOUTS)
@pytest.mark.parametrize("kind", [SparseWeights, DenseWeights])
@pytest.mark.parametrize("temperature", [0.0, 2.0, 3.0])
def test_a_sweep_flips_each_neuron_in_turn_if_the_rise_is_within_the_noise(make, kind, temperature):
    layout, generator = make(HopfieldNet(kind(W), B)), np.random.default_rng(0)
    replicas = layout.replicas(generator, lambda _: np.full(NOISE_SIZE, 1.5))
    x = generator.integers(2, size=(layout.width, N), dtype=np.int8)
    replicas.start_from(x)
    replicas.sweep(temperature, 2)
    for i in 2 * list(range(N)):
        x[:, i] ^= (2 * x[:, i] - 1) * (x @ W[i] + B[i]) <= temperature * 1.5
    assert [replicas.state(lane).tolist() for lane in range(layout.width)] == x.tolist()


@pytest.mark.parametrize("make", [*LAYOUTS, lambda net: SerialLayout(net, 32, random_order=True)])
def test_sweeps_sample_the_boltzmann_distribution(make):
    net = HopfieldNet([[0, 0.7, -1.3], [0.7, 0, 0.4], [-1.3, 0.4, 0]], [0.31, -0.9, 0.55])
    layout = make(net)
    replicas = layout.replicas(np.random.default_rng(0))
    counts = np.zeros(8)
    for _ in range(300):
        replicas.sweep(0.8, 7)
        for replica in range(layout.width):
            counts[replicas.state(replica) @ [4, 2, 1]] += 1
    weights = np.exp([-net.energy(state) / 0.8 for state in itertools.product((0, 1), repeat=3)])
    assert counts / counts.sum() == pytest.approx(weights / weights.sum(), abs=0.02)


def pick(choices, bits):
    return choices[bits % 2**20 * len(choices) >> 20]


@pytest.mark.parametrize(("t", "traps"), [(2.0, False), (0.05, True)])
def test_exchanges_and_penalties_follow_the_augmented_lagrangian(t, traps):
    safe, rate, leniency = 0.01, 0.9, 0.2
    net = HopfieldNet(W, B, Groups(A, LOWER, UPPER, safe))
    replicas = ExchangeReplicas(net, np.random.default_rng(0))
    replicas.randomize(t)
    lanes, noise, seed = replicas._lanes, replicas._noise, int(replicas._random[0])
    x, thermal = lanes.states.T.copy(), t * (A != 0).sum(axis=1) / (A**2).sum(axis=1)
    strength, shift, resets = np.tile(thermal, (8, 1)), np.zeros((8, 2)), 0

    def lagrangian(x):
        return cost(x) + (strength * miss(x @ A.T + shift) ** 2).sum(axis=1)

    for _ in range(40):
        for i, move in itertools.product(range(N), range(5)):
            if move == 1:
                is_on = x[:, i].any()
            if move and not is_on:
                continue
            seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
            row = A[pick(A[:, i].nonzero()[0], seed >> 12)] if A[:, i].any() else W[i]
            j, y = pick(row.nonzero()[0], seed >> 32), x.copy()
            if move:
                y[:, [i, j]] = x[:, [j, i]]
            else:
                y[:, i] = 1 - x[:, i]
            accepted = lagrangian(y) - lagrangian(x) < t * noise[seed >> 52 :][:8]
            x[accepted] = y[accepted]
        factor = np.where(miss(x @ A.T) != 0, 1 + rate, 1 - rate * leniency)
        shift = (shift + rate * (miss(x @ A.T + shift) - shift)) / factor
        strength = strength * factor
        trapped = strength > 30 * thermal.clip(max(safe, t))
        strength, shift = np.where(trapped, thermal, strength), np.where(trapped, 0, shift)
        resets += trapped.sum()
        replicas.sweep(t, 1, rate, leniency)
        assert lanes.states.T.tolist() == x.tolist()
        assert np.allclose([lanes.strength.T, lanes.shift.T], [strength, shift])
    assert resets or not traps
