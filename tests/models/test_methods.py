"""Constraint models that are too large to enumerate, against SciPy's MIP solver."""

import itertools
import threading

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import nnopt
from nnopt import ConstraintModel
from nnopt.models.encoders.linear import linearize
from nnopt.models.proofs.halves import solve_by_halves, suits_halves
from nnopt.models.search.sharing import Turns
from nnopt.runtime.run import Run
from reports import model_families as families
from tests.random_models import feasible_states, random_model


def built(arrays):
    return ConstraintModel.from_arrays(*arrays[:4], bounds=(0, arrays.top))


def solve(model, method="auto", **options):
    return nnopt.solve(model, method, **{"seed": 0, "threads": 1} | options)


SMALL = [
    families.roster(5, nurses=8, days=7),
    families.knapsack(5, items=25, resources=3),
    families.cover(5, rows=60, columns=300),
    families.partition(5, rows=15, columns=80),
    families.assignment(5, agents=4, jobs=15),
    families.clauses(5, size=15, count=80),
    families.path(5, side=8),
    families.transport(5),
    families.lots(5, products=2, weeks=6),
    families.latin(5, side=8),
]


@pytest.mark.parametrize("arrays", SMALL)
def test_auto_proves_the_optimum_and_hopfield_is_feasible(arrays):
    rows = LinearConstraint(arrays.A, arrays.lower, arrays.upper)
    truth = milp(arrays.c, integrality=1, bounds=Bounds(0, arrays.top), constraints=rows)
    result = solve(built(arrays), effort=10)
    assert result.optimal
    assert result.objective == result.bound == round(truth.fun)
    alone = solve(built(arrays), "hopfield", effort=0.2)
    assert alone.feasible
    assert alone.bound is None
    kinds = [(stage.name, stage.kind) for stage in alone.stages[2:]]
    assert kinds == [("circuit", "network"), ("local-search", "classical")]


@pytest.mark.parametrize("scale", [1, 0.1])
def test_proofs_agree_with_brute_force_on_models_with_every_feature(scale, never_tiny):
    never_tiny()
    for seed in range(30):
        model = random_model(seed, scale)
        states, result = feasible_states(model), solve(model, effort=0.02)
        assert result.feasible == bool(states)
        if states:
            best, sense = model.objective(states[0]), -1 if model.maximize else 1
            assert result.objective == pytest.approx(best)
            assert result.bound is None or sense * result.bound <= sense * best + 1e-9


def test_each_search_is_a_stage_and_shows_only_what_it_improved():
    model = built(families.lots(5, products=6, weeks=14))
    result = solve(model)
    kinds = {stage.name: stage.kind for stage in result.stages}
    assert (kinds["circuit"], kinds["local-search"]) == ("network", "classical")
    assert (kinds["neighbourhoods"], kinds["highs"]) == ("classical", "exact")
    found = [stage.objective for stage in result.stages[3:] if stage.feasible]
    assert found == sorted(set(found), reverse=True)
    assert result.bound <= result.objective == found[-1]
    values = [nnopt.evaluate(model, other).objective for other in result.alternatives]
    assert len({other.tobytes() for other in result.alternatives}) == len(values) > 1
    assert values == sorted(values)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_seed_repeats_through_highs(threads):
    model = built(families.lots(6, products=4, weeks=10))
    first, second = (solve(model, effort=0.6, threads=threads) for _ in range(2))
    assert {"neighbourhoods", "highs"} & {stage.name for stage in first.stages}
    assert first.solution.tolist() == second.solution.tolist()
    assert (first.bound, len(first.stages)) == (second.bound, len(second.stages))


def test_a_callback_stops_the_run_while_highs_works():
    before = set(threading.enumerate())
    model = built(families.partition(5))
    result = solve(model, effort=100, callback=lambda progress: progress.stage == "highs")
    assert (result.stop_reason, result.stages[-1].name) == ("callback", "highs")
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def padded(variables, **options):
    """A model with 30 more bits under harmless constraints."""
    model = ConstraintModel([*variables, *range(30)], **options)
    model.at_most(2, of=np.arange(30).reshape(10, 3), name="harmless")
    return model


def test_a_conflict_that_bounds_show_is_named():
    model = padded("abc", bounds={"a": (0, 9), "b": (0, 9)})
    model.limit({"a": 1, "b": 1}, lower=12, name="demand")
    model.limit({"a": 1, "c": 1}, upper=9, name="loose")
    model.limit({"a": 1}, upper=4, name="plant A")
    model.limit({"b": 1}, upper=7, name="plant B")
    model.limit({"b": 1}, upper=0, name="a wish", penalty=1)
    result = solve(model)
    assert (result.stop_reason, result.feasible) == ("infeasible", False)
    assert result.conflict == ("demand", "plant A", "plant B")


@pytest.mark.parametrize("objective", [None, {(0, 1): 1}])
def test_a_conflict_that_only_search_shows_is_named(objective):
    model = padded("abc", minimize=objective)
    for pair in itertools.combinations("abc", 2):
        model.exactly(1, of=pair, name="".join(pair))
    model.at_least(1, of=["a", 0], name="innocent")
    result = solve(model)
    assert (result.stop_reason, result.conflict) == ("infeasible", ("ab", "ac", "bc"))


def test_a_tiny_model_names_its_conflict_too():
    model = ConstraintModel("ab")
    model.at_least(2, of="ab", name="both")
    model.at_least(1, of="ab", name="one")
    model.at_most(0, of="a", name="not a")
    assert solve(model).conflict == ("both", "not a")


def test_a_subclass_with_rules_of_its_own_gets_no_proof():
    class Lenient(ConstraintModel):
        def violations(self, solution):
            return []

    model = Lenient(30)
    model.at_least(31, of=range(30))
    result = solve(model, effort=0.01)
    assert (result.feasible, result.bound, result.conflict) == (True, None, ())


def test_a_quadratic_objective_under_hard_equalities_gets_a_feasible_answer():
    arrays = families.latin(5, side=14, given=0.4)
    model = ConstraintModel(len(arrays.c), minimize={(k, k + 15): 1 for k in range(200)})
    model.limit(arrays.A, lower=arrays.lower, upper=arrays.upper)
    assert solve(model, "hopfield", effort=0.2).feasible


def test_the_circuit_shows_its_own_answer_whatever_the_start():
    model = built(families.roster(5))
    cold = solve(model, "hopfield", effort=0.2)
    warm = solve(model, "hopfield", effort=0.2, initial=cold.solution)
    own = [next(one for one in run.stages if one.name == "circuit") for run in (cold, warm)]
    assert cold.feasible
    assert (own[0].objective, own[0].feasible) == (own[1].objective, own[1].feasible)
    assert (own[0].objective, own[0].feasible) != (cold.objective, True)


@pytest.mark.parametrize("method", ["auto", "hopfield"])
def test_a_model_with_products_of_integers_has_the_circuit_too(method):
    model = ConstraintModel(30, maximize={(k, k + 1): 1 for k in range(29)}, bounds=(0, 9))
    stage = solve(model, method, effort=0.05).stages[2]
    assert (stage.name, stage.kind, stage.objective) == ("circuit", "network", 29 * 81)


def test_a_large_model_is_feasible_before_its_circuit_runs():
    stages = solve(built(families.cover(5, rows=1100)), "hopfield", effort=0.1).stages
    assert [stage.name for stage in stages[2:]] == ["first-solution", "circuit", "local-search"]
    assert stages[2].feasible


def test_time_goes_to_the_search_that_makes_progress_and_none_starves():
    turns, taken = Turns({"a": 0.0, "b": 0.0}), []
    for _ in range(100):
        taken.append(turns.next({"a": 1.0, "b": 1.0}))
        turns.record(taken[-1], 1.0, progress=taken[-1] == "b")
    assert 5 < taken.count("a") < 20


@pytest.mark.parametrize("seed", range(12))
def test_meeting_in_the_middle_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    rows, low = random.integers(-20, 20, (3, 6)), random.integers(-2, 2, 6)
    high = low + random.integers(0, 4, 6)
    sums = rows @ random.integers(low, high + 1) + (seed % 3 == 0)
    model = ConstraintModel.from_arrays(
        random.integers(-9, 9, 6), rows, sums - [0, 15 * (seed % 2), 30], sums, (low, high)
    )
    program, budget, states = linearize(model).program, Run().budget, feasible_states(model)
    assert suits_halves(program, budget)
    found, bound, finished = solve_by_halves(program, budget)
    assert finished
    assert bound == (model.objective(states[0]) if states else np.inf)
    assert found is None or found.tolist() in [state.tolist() for state in states]


def test_thirty_invoices_that_add_up_are_found_and_proven_fewest():
    result = solve(built(families.prices(5, items=30)))
    assert (result.optimal, result.stages[-1].name) == (True, "halves")


def test_a_conflict_names_the_rows_that_bound_an_open_variable():
    model = ConstraintModel.from_arrays(
        [1, 1],
        [[1, 0], [0, 1], [1, 1]],
        [-np.inf, -np.inf, 4000],
        [1500, 2000, np.inf],
        bounds=(0, None),
        names=["north", "south", "demand"],
    )
    assert solve(model).conflict == ("north", "south", "demand")


def test_cents_are_told_apart_in_an_objective_of_billions():
    random = np.random.default_rng(0)
    rows = random.integers(1, 100, (3, 13))
    prices, gains = np.round(rows.mean(axis=0) / 10 + random.random(13), 2), []
    for base in 0, 10**9:
        model = ConstraintModel(13, maximize=prices, bounds=(base, base + 3))
        model.limit(rows, upper=rows.sum(axis=1) * base + 3 * rows.sum(axis=1) // 2)
        gains.append(prices @ (solve(model).solution - base))
    assert gains[1] == pytest.approx(gains[0])


def test_a_broken_row_without_terms_leaves_no_alternative():
    model = ConstraintModel(40, minimize=np.ones(40))
    model.limit({}, lower=1, name="empty")
    result = solve(model)
    assert (result.conflict, result.alternatives) == (("empty",), ())
