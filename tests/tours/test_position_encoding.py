import itertools

import numpy as np
import pytest

import nnopt
from nnopt.encoders.qap import encode_qap
from nnopt.problems.qap import QAP
from nnopt.solvers.permutation.fields import landscape_of
from nnopt.tours.encoders.position import edges_changed, encode_tour


def random_tour(size, symmetric, seed=0, low=1, **ends):
    matrix = np.random.default_rng(seed).integers(low, 50, (size, size))
    return nnopt.TSP.from_matrix(matrix + matrix.T if symmetric else matrix, **ends)


def random_qap(size, symmetric=(False, False), seed=0):
    pair = np.random.default_rng(seed).integers(-9, 20, (2, size, size))
    return QAP(*(m + m.T if both else m for m, both in zip(pair, symmetric, strict=True)))


def textbook_matrix(distances, strength):
    """Every weight, written out from the definition. The last neuron is always on."""
    n = len(distances)
    weights = np.zeros((n * n + 1, n * n + 1))
    for i, p, j, q in itertools.product(range(n), repeat=4):
        if (i == j) != (p == q):
            weights[i * n + p, j * n + q] = -2 * strength
        elif i != j:
            onward, back = q == (p + 1) % n, p == (q + 1) % n
            weights[i * n + p, j * n + q] = -distances[i, j] * onward - distances[j, i] * back
    weights[-1, :-1] = weights[:-1, -1] = 2 * strength
    return weights


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("size", [2, 3, 6])
def test_the_structured_field_is_the_explicit_matrix_s(size, symmetric):
    problem = random_tour(size, symmetric)
    net = encode_tour(problem).network
    weights = textbook_matrix(problem.metric.data, net.groups.strength[0])
    assert net.matrix() == pytest.approx(weights, rel=1e-5)
    for state in np.random.default_rng(1).integers(2, size=(5, size * size)):
        assert net.field(state) == pytest.approx((weights @ np.append(state, 1))[:-1], abs=1e-3)


def test_columns_and_magnitudes_agree_with_the_matrix():
    weights = encode_qap(random_qap(5)).network.weights
    matrix = weights.dense()
    assert np.array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    assert np.array([weights.column(i) for i in range(25)]) == pytest.approx(matrix)
    assert weights.magnitudes() == pytest.approx(abs(matrix).sum(axis=1))


@pytest.mark.parametrize(
    "problem",
    [
        random_tour(7, True),
        random_tour(7, False),
        *(random_qap(6, sides) for sides in itertools.product([True, False], repeat=2)),
    ],
)
def test_continuous_neurons_feel_the_same_field(problem):
    net, size = nnopt.encode(problem, "hopfield-tank").network, problem.size
    generator = np.random.default_rng(0)
    state = np.mean([np.eye(size)[generator.permutation(size)] for _ in range(3)], axis=0)
    costs = landscape_of(net).costs(np.ascontiguousarray(state.T, np.float32), 0, 0).T
    field = (net.weights.product(state.ravel()) + net.bias).reshape(size, size)
    # A constant for a row or a column is for the 1-flops to take up.
    places = np.eye(size) - 1 / size
    if isinstance(problem, nnopt.TSP):  # as is a city's weight to itself at the next step
        beside = np.roll(state, 1, axis=1) + np.roll(state, -1, axis=1)
        terms = [field, *(beside * (np.arange(size) == city)[:, None] for city in range(size))]
    else:
        terms = [field]
    basis = np.column_stack([(places @ term @ places).ravel() for term in terms])
    wanted = (places @ costs @ places).ravel()
    factors = np.linalg.lstsq(basis, wanted)[0]
    assert factors[0] < 0
    assert basis @ factors == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    "problem",
    [
        random_tour(5, True),
        random_tour(5, False, low=-30),
        random_tour(5, True, closed=False),
        random_tour(5, False, closed=False, start=1, end=3),
        random_tour(5, True, fixed_edges=[(0, 3)]),
        random_qap(5),
    ],
)
def test_a_solution_s_energy_follows_its_objective(problem):
    encoding = nnopt.encode(problem, "hopfield-discrete")
    net, surplus = encoding.network, []
    for order in map(np.array, itertools.permutations(range(5))):
        if not problem.violations(order):
            state, objective = encoding.write_in(order), problem.objective(order)
            assert problem.objective(encoding.decode(state)) == objective
            assert encoding.objective_of(net.cost(state)) == pytest.approx(objective)
            surplus.append(net.energy(state) - objective)
    assert np.ptp(surplus) < 1e-6


@pytest.mark.parametrize(
    "problem",
    [random_tour(3, False, low=-30), nnopt.TSP.from_points(np.zeros((3, 2))), random_qap(3)],
)
def test_the_stable_states_are_exactly_the_permutations(problem):
    encoding = nnopt.encode(problem, "hopfield-discrete")
    for state in map(np.array, itertools.product([0, 1], repeat=9)):
        assert encoding.network.is_stable(state) == (encoding.read_out(state) is not None)


def test_repair_counts_the_edges_that_the_net_did_not_have():
    problem = random_tour(6, True)
    encoding, order = encode_tour(problem), np.array([0, 2, 4, 1, 3, 5])
    activations = 0.9 * encoding.write_in(order).reshape(6, 6)
    assert edges_changed(problem, order[::-1], activations) == 0
    activations[4] *= 0.4
    assert encoding.decode(activations.ravel()).tolist() == order.tolist()
    assert edges_changed(problem, order, activations) == 2


def test_too_many_cities_are_refused():
    points = np.random.default_rng(0).random((1001, 2))
    with pytest.raises(nnopt.InputError, match="at most 1,000 cities"):
        nnopt.solve(nnopt.TSP.from_points(points), "hopfield-tank")
