import itertools

import numpy as np
import pytest

import nnopt
from nnopt import ConstraintModel
from nnopt.models.proofs.states import best_states
from nnopt.problems.model.propagation import tighten
from tests.random_models import feasible_states, random_model


@pytest.mark.parametrize("scale", [1, 0.1])
def test_small_models_are_solved_exactly(scale):
    reasons = set()
    for seed in range(100):
        model = random_model(seed, scale)
        values = [model.objective(state) for state in feasible_states(model)]
        result = nnopt.solve(model)
        assert result.stop_reason == ("optimal" if values else "infeasible")
        assert result.feasible == bool(values)
        assert not values or result.objective == pytest.approx(values[0])
        assert list(map(model.objective, best_states(model, 4)[0])) == pytest.approx(values[:4])
        reasons.add(result.stop_reason)
    assert len(reasons) == 2


def test_huge_whole_costs_are_told_apart():
    model = ConstraintModel(3, maximize={0: 2**60, 1: 2**60 + 1, (0, 1, 2): 5})
    model.at_most(1, of=[0, 1])
    assert nnopt.solve(model).objective == 2**60 + 1


def test_twenty_bits_under_thousands_of_rows():
    rng = np.random.default_rng(0)
    planted, rows = rng.integers(2, size=20), rng.integers(-9, 10, (3000, 20))
    model = ConstraintModel.from_arrays(rng.integers(-9, 9, 20), rows, upper=rows @ planted)
    result = nnopt.solve(model)
    assert result.optimal
    assert result.solution.tolist() == planted.tolist()


def test_a_search_that_is_cut_short_claims_nothing():
    rng = np.random.default_rng(0)
    triples = itertools.combinations(range(20), 3)
    model = ConstraintModel(20, minimize={triple: rng.normal() for triple in triples})
    result = nnopt.solve(model, time_limit=1e-9)
    assert (result.stop_reason, result.feasible) == ("time_limit", True)


def test_tightened_bounds_keep_every_solution():
    moved = refuted = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows, lower = rng.integers(-4, 5, (3, 3)) / 10, rng.integers(-9, 9, 3) / 10
        model = ConstraintModel.from_arrays([0] * 3, rows, lower, lower + 0.6, (-3, 3))
        terms, states = model.terms(), feasible_states(model)
        low, high, broken = tighten(terms.rows, terms.lower, terms.upper, model.low, model.high)
        assert all(broken < 0 and (low <= x).all() and (x <= high).all() for x in states)
        moved, refuted = moved + ((high - low).min() < 6), refuted + (broken >= 0)
    assert min(moved, refuted) > 5
