"""Answers and claims about constraint models, against rational arithmetic.

Set NNOPT_SEEDS to try more random models than the few that keep the suite quick.
"""

import os

import numpy as np
import pytest

import nnopt
from nnopt import ConstraintModel
from tests.exact_models import ExactModel

SEEDS = int(os.environ.get("NNOPT_SEEDS", "0"))


def solve(model, method="auto", **options):
    return nnopt.solve(model, method, **{"seed": 0, "threads": 1} | options)


@pytest.fixture
def nothing_is_tiny(never_tiny):
    never_tiny()


def check_result(truth, result):
    """Whatever the result says must be true. Return whether it is a proof."""
    best, found = truth.optimum(), result.solution[None]
    assert result.feasible == truth.feasible(found)[0]
    near = {"abs": 1e-6, "rel": 1e-12}
    if result.feasible:
        assert result.objective == pytest.approx(float(truth.objectives(found)[0]), **near)
    if result.optimal:
        assert result.objective == pytest.approx(float(best), **near)
    if result.bound is not None and best is not None:
        assert result.bound <= best or result.bound == pytest.approx(float(best), **near)
    if result.stop_reason == "infeasible":
        assert best is None
        assert not truth.feasible(truth.states, result.conflict).any()
    return result.stop_reason in ("optimal", "infeasible")


def test_the_evaluator_agrees_with_fractions():
    for seed in range(SEEDS or 40):
        truth = ExactModel(seed)
        states = truth.states[:: 1 + len(truth.states) // 100]
        met = [not truth.model.violations(state) for state in states]
        assert met == truth.feasible(states).tolist(), seed


def test_tiny_models_get_true_proofs_and_conflicts_without_a_spare_row():
    for seed in range(SEEDS or 80):
        truth = ExactModel(seed, generous=False)
        result = solve(truth.model, effort=5)
        assert check_result(truth, result), seed
        for spared in result.conflict:
            others = set(result.conflict) - {spared}
            assert truth.feasible(truth.states, others).any(), seed


@pytest.mark.usefixtures("nothing_is_tiny")
def test_the_net_and_highs_claim_only_what_is_true():
    seeds, proofs = range(SEEDS or 25), 0
    for seed in seeds:
        truth = ExactModel(seed)
        proofs += check_result(truth, solve(truth.model))
    assert proofs > 0.8 * len(seeds)


@pytest.mark.usefixtures("nothing_is_tiny")
def test_a_proof_does_not_need_the_net_to_find_the_optimum():
    seeds, proofs = range(SEEDS or 60), 0
    for seed in seeds:
        truth = ExactModel(seed)
        proofs += check_result(truth, solve(truth.model, "hopfield", effort=1e-6, prove=True))
    assert proofs > 0.9 * len(seeds)


def as_cqm(model):
    dimod = pytest.importorskip("dimod")
    terms, cqm = model.terms(), dimod.CQM()
    variables = [
        dimod.Integer(name, lower_bound=low, upper_bound=high)
        for name, low, high in zip(model.labels, model.low, model.high, strict=True)
    ]

    def total(weights):
        return sum(weight * x for weight, x in zip(weights.tolist(), variables, strict=True))

    cqm.set_objective(total(terms.cost))
    for weights, upper in zip(terms.rows.toarray(), terms.upper.tolist(), strict=True):
        cqm.add_constraint(total(weights) <= upper)
    return cqm


@pytest.mark.parametrize("source", ["python", ".lp", ".mps", "cqm"])
@pytest.mark.parametrize(
    ("cost", "row", "bounds", "best"),
    [
        ([-1, -1], ([0.6, 750_000], 29.5), (0, 10**6), -49),
        ([1, 1000], ([0.001, -1e9], 0), ([1, 0], [10**7, 1]), 1001),
        ([1, 1000], ([0.001, -1e9], 0), ([1, 0], [9, 1]), 1001),
        ([-1, -1000], ([0.25, 1e14], 1e14), (0, [9, 1]), -1000),
    ],
)
def test_neither_bounds_nor_a_big_m_loosen_a_row(source, cost, row, bounds, best, tmp_path):
    if source == "cqm" and row[1] > 1e6:
        pytest.skip("dimod itself allows a millionth of the limit")
    model = ConstraintModel.from_arrays(cost, [row[0]], upper=row[1], bounds=bounds, labels="xy")
    if source.startswith("."):
        nnopt.write(model, tmp_path / f"model{source}")
        model = nnopt.read(tmp_path / f"model{source}")
    result = solve(as_cqm(model) if source == "cqm" else model)
    assert (result.objective, result.optimal) == (best, True)


@pytest.mark.parametrize("most", [9, 10**9])
def test_a_tolerance_of_zero_leaves_only_the_last_bits(most):
    model = ConstraintModel(["x", "open"], bounds={"x": (2, most), "open": (0, 0)})
    model.limit({"x": 0.5, "open": -1e12}, upper=0, tolerance=0, name="link")
    result = solve(model)
    assert (result.stop_reason, result.conflict) == ("infeasible", ("link",))
    model = ConstraintModel(2)
    model.limit([0.1, 0.2], upper=0.3, tolerance=0)
    model.limit([0.5, 0.5 + 1e-13], upper=1)
    model.limit([0.5, 0.5 + 1e-13], upper=1, tolerance=0, name="strict")
    assert [broken.name for broken in nnopt.evaluate(model, [1, 1]).violations] == ["strict"]


@pytest.mark.parametrize("method", ["auto", "hopfield"])
def test_cents_stay_within_a_budget(method):
    cents = np.random.default_rng(0).integers(100, 400_000, 30)
    model = ConstraintModel(30, maximize=cents / 100, bounds=(0, 10**6))
    model.limit(cents / 100, upper=10_000)
    result = solve(model, method, effort=0.2)
    assert result.feasible
    assert 999_000 < cents @ result.solution <= 1_000_000


@pytest.mark.parametrize("method", ["auto", "hopfield"])
def test_an_annealed_model_keeps_its_big_m_rows(method):
    """Each of 15 items earns 3, but only with a switch that costs 2 or 5. One pair earns 1."""
    gains = dict.fromkeys(range(15), 3) | {15 + item: -2 - 3 * (item % 2) for item in range(15)}
    model = ConstraintModel(30, maximize=gains | {(0, 2): 1})
    model.limit(np.c_[0.001 * np.eye(15), -1e9 * np.eye(15)], upper=0)
    result = solve(model, method, effort=0.2)
    assert (result.feasible, result.objective) == (True, 9)


@pytest.mark.parametrize("total", [100, 10**5, 10**9])
@pytest.mark.parametrize(("rich", "poor", "target"), [(0.3, 0.28, 0.29), (91.5, 91.3, 91.4)])
def test_a_blend_with_computed_weights_holds_at_any_amount(total, rich, poor, target):
    model = ConstraintModel(2, maximize=[2, 1], bounds=(0, total))
    model.limit([rich - target, poor - target], lower=0, upper=0)
    model.limit([1, 1], upper=total)
    result = solve(model)
    assert (result.solution.tolist(), result.optimal) == ([total // 2] * 2, True)


def test_only_noise_is_taken_out_of_weights_and_only_without_a_tolerance():
    kept = [1 / 3, 1 + 1e-11, 1e12 + 0.01, 1e-300]
    model = ConstraintModel(6)
    model.limit([[0.3 - 0.29, 1.1 * 100, *kept]] * 2, upper=1, tolerance=[None, 0])
    usual, strict = model.limits().rows.toarray().tolist()
    assert (usual, strict) == ([0.01, 110, *kept], [0.3 - 0.29, 1.1 * 100, *kept])


def test_huge_weights_alone_allow_nothing():
    model = ConstraintModel(2)
    model.limit([1e9, -1e9], lower=0.001)
    assert [nnopt.evaluate(model, [on, on]).feasible for on in (0, 1)] == [False, False]


def test_a_miss_shows_even_if_the_sum_prints_like_the_limit():
    model = ConstraintModel(2)
    model.limit([0.001, 1e15], upper=1e15)
    (broken,) = nnopt.evaluate(model, [1, 1]).violations
    assert broken.detail == "the sum is 0.001 above 1000000000000000"


def test_a_conflict_does_not_rest_on_the_bounds_that_products_need():
    dimod = pytest.importorskip("dimod")
    cqm, count, on = dimod.CQM(), dimod.Integer("count"), dimod.Binary("on")
    cqm.add_constraint(count <= 5, label="few")
    cqm.add_constraint(count * on >= 7, label="many")
    cqm.add_constraint(count + on >= 1, label="some")
    assert solve(cqm).conflict == ("few", "many")


def test_a_conflict_does_not_rest_on_a_made_up_bound():
    model = ConstraintModel.from_arrays(
        [1], [[1e-3], [1]], [1e7, 0], [np.inf, 5], (0, None), names=["plenty", "few"]
    )
    assert solve(model).conflict == ("plenty", "few")


def test_lot_sizing_keeps_its_proof_under_a_huge_big_m():
    def plan(big_m):
        demand, weeks = np.random.default_rng(0).integers(5, 40, 12), np.eye(12)
        cost = np.repeat([0, 1, 80], 12)  # of making, of stock, and of setting up
        model = ConstraintModel(36, minimize=cost, bounds=(0, np.repeat([big_m, big_m, 1], 12)))
        flow = np.c_[weeks, np.eye(12, k=-1) - weeks, 0 * weeks]
        model.limit(flow, lower=demand, upper=demand)
        model.limit(np.c_[weeks, 0 * weeks, -big_m * weeks], upper=0)
        return solve(model, prove=True)

    modest, huge = plan(500), plan(10**9)
    assert (huge.optimal, huge.objective) == (True, modest.objective)


def test_a_feasible_row_of_products_with_weights_far_apart_is_no_conflict_alone():
    cents = {(1, 4): -342, 0: -137130583, (1, 2): 1133, (2, 4): -452182078, (2, 5): -27087}
    weights = {key: weight / 100 for key, weight in (cents | {(0, 5): 643611}).items()}
    model = ConstraintModel(6, bounds=(0, [1, 3, 1, 2, 2, 1]))
    model.limit(weights, lower=-20.52, upper=-20.52, name="wide")
    assert nnopt.evaluate(model, [0, 3, 0, 0, 2, 0]).feasible
    model.at_most(1, of=[1], name="few")
    assert solve(model).conflict == ("wide", "few")
