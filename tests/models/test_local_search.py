"""The stepping dynamics and the circuit, against direct evaluation and SciPy's LP solver."""

import numpy as np
import pytest
from scipy.optimize import linprog

import nnopt
from nnopt.models.network.circuit import Circuit
from nnopt.models.network.net import StepNet
from nnopt.models.search import weighting
from nnopt.models.search.search import StepSearch
from nnopt.models.search.state import lay_out
from nnopt.runtime.run import Run
from tests.random_models import feasible_states, random_model


def net_of(model):
    net = nnopt.encode(model).network
    return net if isinstance(net, StepNet) else StepNet.of(net)


def energy(net, replica, state):
    """The energy under the replica's multipliers, computed from scratch."""
    groups, terms = replica.rows, net.terms(state)
    misses = np.abs(net.groups.misses(terms)) ** (1 + net.squared)
    cost = groups["price"] @ misses - net.bias @ terms
    penalties = groups["weight"] @ misses - groups["multiplier"] @ (net.groups.members @ terms)
    return replica.status["cost_weight"][0] * cost + penalties


@pytest.mark.parametrize("seed", range(40))
def test_kept_gains_and_costs_are_the_true_ones(seed):
    net = net_of(random_model(seed))
    free, duals = net.low < net.high, np.zeros(len(net.groups))
    replica = lay_out(net, net.low, free, duals, np.random.default_rng(seed))
    weighting.start(replica, 1.0, 0.1, 1e-3)
    if free.any():
        weighting.advance(replica, 30_000)
    state, status = replica.variables["value"], replica.status[0]
    for move in replica.moves:
        after = state + move["step"] * (np.arange(net.size) == move["variable"])
        assert (after == after.clip(net.low, net.high)).all()
        kept = status["cost_weight"] * move["cost_gain"] + move["penalty_gain"]
        true = energy(net, replica, state) - energy(net, replica, after)
        assert kept == pytest.approx(true, abs=1e-6 * status["cost_weight"])
    broken, cost = net.judge(replica.variables["best"])
    assert broken == status["fewest_broken"]
    assert broken or cost == pytest.approx(status["best_cost"])


def test_the_net_finds_the_optimum_of_models_with_every_feature():
    for seed in range(60):
        model = random_model(seed)
        states = feasible_states(model)
        result = nnopt.solve(model, "hopfield", effort=0.01, seed=0, threads=1)
        assert result.feasible == bool(states)
        assert not states or result.objective == model.objective(states[0])


@pytest.mark.parametrize("columns", [40, 3000])  # The second is wide enough for neurons to sleep.
def test_the_circuit_comes_to_rest_at_the_linear_optimum(columns):
    random = np.random.default_rng(0)
    rows = random.integers(-2, 6, (12, columns)) * (random.random((12, columns)) < 0.3)
    cost, needs = random.integers(1, 50, columns), random.integers(5, 20, 12)
    net = net_of(nnopt.ConstraintModel.from_arrays(cost, rows, lower=needs, bounds=(0, 3)))
    circuit = Circuit(net)
    for _ in range(40):
        list(circuit.relax())
    optimum = linprog(cost, -rows, -needs, bounds=(0, 3)).fun
    assert circuit.at_rest
    assert cost @ circuit.activations == pytest.approx(optimum, rel=1e-3)
    assert 0.999 * optimum < net.relaxation().dual_bound(circuit.duals)[0] <= optimum


def test_an_integer_crosses_a_billion_levels_in_few_steps():
    model = nnopt.ConstraintModel(2, maximize=[3, 2], bounds=(-(10**9), 10**9))
    model.limit([1, 1], lower=123_456_789, upper=123_456_789)
    run = Run(seed=0, threads=1)
    search = StepSearch(net_of(model), run, 1e8)
    search.advance(run.budget.share(most=1e8))
    assert search.best.state.tolist() == [10**9, 123_456_789 - 10**9]
