"""The position nets' kernels against the equations of docs/how/position.md, with the same noise."""

import numba
import numpy as np
import pytest

import nnopt
from nnopt import QAP, TSP, PositionTank
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.rng import random_below
from nnopt.runtime.run import Run
from nnopt.solvers.permutation import softassign, swaps
from nnopt.solvers.permutation.fields import landscape_of

SETTINGS = PositionTank(hot=0.6, cold=0.1, self_coupling=0.2, penalty=1.5, reach=0.3)


@numba.njit
def next_offset(random, bound):
    """Where a kernel reads its table of noise next."""
    return random_below(random, bound)


def random_matrices(size, symmetric):
    pair = np.random.default_rng(size).integers(1, 50, (2, size, size))
    return [m + m.T if both else m for m, both in zip(pair, symmetric, strict=True)]


def mixed_permutations(size, count):
    generator = np.random.default_rng(0)
    return np.mean([np.eye(size)[generator.permutation(size)] for _ in range(count)], axis=0)


def centred(matrix):
    """The matrix less a constant for each row and each column, which the scaling takes up."""
    centring = np.eye(len(matrix)) - 1 / len(matrix)
    return centring @ matrix @ centring


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(("mixed", "reach"), [(1, 0.3), (2, 0.3), (9, 0.3), (9, 0)])
def test_the_cost_of_a_city_at_a_step(symmetric, mixed, reach):
    size, penalty = 30, 1.5
    d = random_matrices(size, [symmetric] * 2)[0] + np.diag(np.full(size, np.inf))
    problem = TSP.from_matrix(np.nan_to_num(d, posinf=0))
    if symmetric:
        d = d - (d.min(axis=0) + d.min(axis=0)[:, None]) / 2
    else:
        d = d - d.min(axis=1, keepdims=True)
        d = d - d.min(axis=0)
    near = (np.sort(d)[:, :5] + np.sort(d.T)[:, :5]).mean(axis=1) / 2
    d, spacing = d / near.mean(), (near / near.mean() + 1) / 2
    np.fill_diagonal(d, penalty * spacing)
    v = mixed_permutations(size, mixed)
    a = 1 / (1 + reach * (size / (v**2).sum() - 1))
    c = sum(
        a * (1 - a) ** (k - 1) * (d.T @ np.roll(v, k, axis=1) + d @ np.roll(v, -k, axis=1))
        for k in range(1, 200)
    )

    landscape = landscape_of(nnopt.encode(problem, "hopfield-tank").network)
    assert landscape.spacing == pytest.approx(spacing)
    costs = landscape.costs(np.ascontiguousarray(v.T, np.float32), penalty, reach)
    assert pytest.approx(c, abs=1e-3) == costs.T


@pytest.mark.parametrize("symmetric", [(True, True), (True, False), (False, True), (False, False)])
def test_the_cost_of_a_facility_at_a_location(symmetric):
    flow, distance = random_matrices(6, symmetric)
    f, d = (matrix - np.diag(matrix.diagonal()) for matrix in (flow, distance))
    v = mixed_permutations(6, 3)
    c = centred(f @ v @ d.T + f.T @ v @ d + np.outer(flow.diagonal(), distance.diagonal()))

    landscape = landscape_of(nnopt.encode(QAP(flow, distance), "hopfield-tank").network)
    costs = centred(landscape.costs(np.ascontiguousarray(v.T, np.float32), 0, 0).T)
    assert costs / np.linalg.norm(costs) == pytest.approx(c / np.linalg.norm(c), abs=1e-5)


@pytest.mark.parametrize(("kind", "rate"), [("tour", 0.7), ("assignment", 0.3)])
def test_an_anneal_of_continuous_neurons(kind, rate):
    size, steps, matrices = 8, 30, random_matrices(8, (True, False))
    problem = TSP.from_matrix(matrices[0]) if kind == "tour" else QAP(*matrices)
    landscape = landscape_of(nnopt.encode(problem, "hopfield-tank").network)
    neurons = softassign._resting(landscape, np.random.default_rng(0), None)
    random, table, spacing = neurons.random.copy(), neurons.noise, landscape.spacing[:, None]
    pieces = [((step + 1) / steps, 1) for step in range(steps)]

    v, multipliers, hot = np.full((size, size), 1 / size), None, SETTINGS.hot * landscape.critical
    assert hot > SETTINGS.cold
    for t in softassign._cool(landscape, neurons, SETTINGS, pieces, 0.0, 20.0):
        temperature, frozen = hot * (SETTINGS.cold / hot) ** t, max(10 * t - 9, 0)
        coupling, deviation = SETTINGS.self_coupling * 20**frozen, SETTINGS.noise * (1 - frozen)
        noise = np.column_stack([table[next_offset(random, 4096) :][:size] for _ in range(size)])
        c = landscape.costs(np.ascontiguousarray(v.T, "f4"), SETTINGS.penalty, SETTINGS.reach).T
        multipliers = c.min(axis=1, keepdims=True) if multipliers is None else multipliers
        u = (multipliers - c + coupling * spacing * v) / temperature + deviation * noise
        e = np.maximum(1 + (u - u.max(axis=0)) / 64, 0.7) ** 64
        b = np.ones((size, 1))
        for _ in range(20):
            q = b * e / (b * e).sum(axis=0)
            b = b / q.sum(axis=1, keepdims=True)
            if abs(q.sum(axis=1) - 1).max() < 0.01:
                break
        v, multipliers = v + rate * (q - v), multipliers + temperature * np.log(b)
        assert pytest.approx(v, abs=1e-3) == neurons.activations.T
    assert v.max() > 0.5


@pytest.mark.parametrize("symmetric", [(True, True), (False, True), (False, False)])
@pytest.mark.parametrize("temperature", [0.0, 500.0])
def test_the_swaps_of_stochastic_neurons(symmetric, temperature):
    size, problem = 7, QAP(*random_matrices(7, symmetric))
    net = nnopt.encode(problem, "hopfield").network
    linear, places = -net.bias.reshape(size, size), np.arange(size)
    tables = swaps._tables(net.weights, linear)
    chain = swaps._Annealer(tables, linear, places, np.random.default_rng(0))._chain
    random, visited = chain.random.copy(), [problem.objective(places)]

    for i in list(range(size)) * 10:
        noise = chain.thresholds[next_offset(random, 8192) :]
        for j in range(i + 1, size):
            swapped = places.copy()
            swapped[[i, j]] = places[[j, i]]
            if problem.objective(swapped) - problem.objective(places) < temperature * noise[j]:
                places = swapped
                visited.append(problem.objective(places))
        chain.cursor[1] = 0  # With no work done in advance, the least work is one item's turn.
        swaps._sweep(tables, chain, temperature, 1)
        assert chain.place_of.tolist() == places.tolist()
    assert problem.objective(chain.best) == min(visited)
    assert (np.diff(visited) > 0).any() == (temperature > 0)


def test_the_dynamics_refuse_what_they_cannot_honour():
    net = nnopt.encode(TSP.from_matrix(random_matrices(4, [True] * 2)[0]), "hopfield-tank").network
    two_each = Groups(net.groups.members, 2, 2, net.groups.strength)
    for other, message in (
        (net.clamp({0: 1}), "no clamped neurons"),
        (HopfieldNet(net.weights.dense(), net.bias, net.groups), "PositionWeights"),
        (HopfieldNet(net.weights, net.bias, two_each), "only a 1-flop"),
    ):
        with pytest.raises(nnopt.InputError, match=message):
            swaps.anneal_swaps(other, Run())
        with pytest.raises(nnopt.InputError, match=message):
            next(softassign.anneals(other, Run(), [SETTINGS]))
    biased = HopfieldNet(net.weights, np.arange(16), net.groups)
    with pytest.raises(nnopt.InputError, match="unequal biases"):
        next(softassign.anneals(biased, Run(), [SETTINGS]))
