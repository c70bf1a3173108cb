import itertools

import numpy as np
import pytest

from nnopt import QUBO, ConstraintModel, Ising, MaxCut, MultiFlop, encode

RNG = np.random.default_rng(0)
Q = RNG.normal(size=(6, 6))
STATES = [np.array(bits) for bits in itertools.product((0, 1), repeat=6)]


@pytest.mark.parametrize(
    "problem", [QUBO(Q, 2), QUBO(Q, 2, maximize=True), Ising(Q[0], Q, 3), MaxCut(Q + Q.T)]
)
def test_the_energy_is_the_objective(problem):
    encoding = encode(problem, "hopfield")
    assert (encoding.scale < 0) == problem.maximize
    for state in STATES:
        solution = encoding.decode(state)
        objective = encoding.objective_of(encoding.network.energy(state))
        assert objective == pytest.approx(problem.objective(solution))
        assert (encoding.write_in(solution) == state).all()


def test_the_textbooks_multiflop():
    matrix = encode(MultiFlop(3, 1)).network.matrix()
    assert matrix.tolist() == [[0, -2, -2, 1], [-2, 0, -2, 1], [-2, -2, 0, 1], [1, 1, 1, 0]]


@pytest.mark.parametrize("k", range(7))
def test_a_multiflops_stable_states_are_those_with_k_on(k):
    net = encode(MultiFlop(6, k)).network
    for state in STATES:
        assert net.energy(state) + k**2 == (state.sum() - k) ** 2
        assert net.is_stable(state) == (state.sum() == k)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize("conflicts_only", [False, True])
def test_penalties_outweigh_the_objective_at_any_scale(scale, conflicts_only):
    model = ConstraintModel(6, maximize=scale * np.abs(Q))
    model.at_most(1, np.array([[0, 1], [1, 2], [4, 5]]))
    if not conflicts_only:
        model.limit([3, 5, 2, 7, 1, 4], upper=9)
    net = encode(model).network
    stable = [state for state in STATES if net.is_stable(state)]
    assert stable
    assert not any(model.violations(state) for state in stable)
    assert (len(net.groups) == 0) == conflicts_only
