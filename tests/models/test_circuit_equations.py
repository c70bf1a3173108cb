"""The circuit against its equations in docs/how/model-search.md, and against SciPy's LP solver."""

import numpy as np
import pytest
from scipy.optimize import linprog

import nnopt
from nnopt.models.network.circuit import Circuit

RANDOM = np.random.default_rng(0)
A = RANDOM.integers(1, 6, (5, 9)) * RANDOM.choice([-1, 0, 1, 1], (5, 9))
COST, LOW, HIGH = RANDOM.normal(size=9), RANDOM.integers(-2, 1, 9), RANDOM.integers(1, 8, 9)
LOWER, UPPER = np.array([4, -np.inf, 7, -3, 90]), np.array([4, 2, np.inf, 5, np.inf])
PRICE = np.array([np.inf] * 4 + [0.05])  # The last group is soft, and out of reach.


def small_circuit():
    model = nnopt.ConstraintModel.from_arrays(COST, A[:4], LOWER[:4], UPPER[:4], (LOW, HIGH))
    model.limit(A[4], lower=LOWER[4], penalty=PRICE[4])
    return Circuit(nnopt.encode(model).network)


def phase(x0, y0, b, balance, steps):
    span = np.sqrt(HIGH - LOW)
    norm = (A != 0).sum(axis=1) / (abs(A) @ span)
    tau, sigma = span / (norm @ abs(A)) / balance, 0.99 * balance * norm / (abs(A) @ span)
    x, y = x0, y0
    for k in range(steps):
        x1 = np.clip(x + tau * (b + y @ A), LOW, HIGH)
        s = A @ (2 * x1 - x)
        y1 = np.clip(y + sigma * (LOWER - s), 0, PRICE) + np.clip(
            y + sigma * (UPPER - s), -PRICE, 0
        )
        x, y = ((k + 1) * (2 * x1 - x) + x0) / (k + 2), ((k + 1) * (2 * y1 - y) + y0) / (k + 2)
    return x1, y1


def test_each_phase_follows_the_equations():
    circuit = small_circuit()
    circuit.balance = 0.3
    for number in range(3):
        x, y = phase(circuit.activations, circuit.duals, -COST, circuit.balance, 32 + 12 * number)
        list(circuit.relax())
        assert circuit.activations == pytest.approx(x)
        assert circuit.duals == pytest.approx(y)
    assert y[4] == PRICE[4]


def test_self_excitation_follows_the_equations_given_the_same_noise():
    circuit, b = small_circuit(), -COST
    list(circuit.relax())
    noise, same = np.random.default_rng(1), np.random.default_rng(1)
    for strength in 0.2, 0.5:
        x = circuit.activations
        undecided = abs(x - np.rint(x)) > 0.02
        assert undecided.any()
        b = b.copy()
        b[undecided] += strength * (x[undecided] % 1 - same.normal(0.5, 0.3, undecided.sum()))
        x, y = phase(x, circuit.duals, b, circuit.balance, 40)
        list(circuit.excite(strength, noise))
        assert circuit.activations == pytest.approx(x)
        assert circuit.duals == pytest.approx(y)


@pytest.mark.parametrize("columns", [40, 3000])
def test_the_circuit_comes_to_rest_at_the_linear_optimum(columns):
    random = np.random.default_rng(0)
    rows = random.integers(-2, 6, (12, columns)) * (random.random((12, columns)) < 0.3)
    cost, needs = random.integers(1, 50, columns), random.integers(5, 20, 12)
    model = nnopt.ConstraintModel.from_arrays(cost, rows, lower=needs, bounds=(0, 3))
    net = nnopt.encode(model).network
    circuit = Circuit(net)
    for _ in range(40):
        list(circuit.relax())
    optimum = linprog(cost, -rows, -needs, bounds=(0, 3)).fun
    assert circuit.at_rest
    assert cost @ circuit.activations == pytest.approx(optimum, rel=1e-3)
    assert 0.999 * optimum < net.program().dual_bound(circuit.duals)[0] <= optimum


def test_products_give_way_to_their_tangents():
    model = nnopt.ConstraintModel(3, minimize={(0, 0, 1): 2, 2: 1}, bounds=([0, 2, 0], [4, 8, 2]))
    model.limit({(1, 2): 1, 0: 3}, upper=20)
    tangent = nnopt.encode(model).network.tangent()  # in the point (2, 5, 1)
    assert -tangent.bias == pytest.approx([2 * 2 * 2 * 5, 2 * 2 * 2, 1])
    assert tangent.groups.members.toarray()[0] == pytest.approx([3, 1, 5])
    assert tangent.groups.upper == pytest.approx([20 + 5])
