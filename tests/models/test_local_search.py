"""The local search on constraint models, against direct evaluation."""

import numpy as np
import pytest

import nnopt
from nnopt.models.network.net import StepNet
from nnopt.models.search import weighting
from nnopt.models.search.state import lay_out
from tests.random_models import feasible_states, random_model


def net_of(model):
    net = nnopt.encode(model).network
    return net if isinstance(net, StepNet) else StepNet.of(net)


def score(net, search, state):
    """The score under the search's weights, computed from scratch."""
    groups, terms = search.rows, net.terms(state)
    misses = np.abs(net.groups.misses(terms)) ** (1 + net.squared)
    cost = groups["price"] @ misses - net.bias @ terms
    penalties = groups["weight"] @ misses - groups["multiplier"] @ (net.groups.members @ terms)
    return search.status["cost_weight"][0] * cost + penalties


@pytest.mark.parametrize("seed", range(40))
def test_kept_gains_and_costs_are_the_true_ones(seed):
    net = net_of(random_model(seed))
    free, duals = net.low < net.high, np.zeros(len(net.groups))
    search = lay_out(net, net.low, free, duals, np.random.default_rng(seed))
    weighting.start(search, 1.0, 0.1, 1e-3)
    if free.any():
        weighting.advance(search, 30_000)
    state, status = search.variables["value"], search.status[0]
    for move in search.moves:
        after = state + move["step"] * (np.arange(net.size) == move["variable"])
        assert (after == after.clip(net.low, net.high)).all()
        kept = status["cost_weight"] * move["cost_gain"] + move["penalty_gain"]
        true = score(net, search, state) - score(net, search, after)
        assert kept == pytest.approx(true, abs=1e-6 * status["cost_weight"])
    broken, cost = net.judge(search.variables["best"])
    assert broken == status["fewest_broken"]
    assert broken or cost == pytest.approx(status["best_cost"])


def test_the_search_finds_the_optimum_of_models_with_every_feature():
    for seed in range(60):
        model = random_model(seed)
        states = feasible_states(model)
        best, effort = (model.objective(states[0]), 1) if states else (None, 0.01)
        result = nnopt.solve(model, "hopfield", effort=effort, target=best, seed=0, threads=1)
        assert result.feasible == bool(states)
        assert not states or result.objective == best


def test_an_integer_crosses_a_billion_levels_in_few_steps():
    model = nnopt.ConstraintModel(2, maximize=[3, 2], bounds=(-(10**9), 10**9))
    model.limit([1, 1], lower=123_456_789, upper=123_456_789)
    result = nnopt.solve(model, "hopfield", effort=0.2, seed=0, threads=1)
    assert result.solution.tolist() == [10**9, 123_456_789 - 10**9]
    net = net_of(model)  # The circuit finds that too, so the search is also tried by itself.
    search = lay_out(net, net.low, net.low < net.high, np.zeros(1), np.random.default_rng(0))
    weighting.start(search, 1.0, 0.1, 1e-3)
    weighting.advance(search, 20_000_000)
    assert search.variables["best"].tolist() == result.solution.tolist()
