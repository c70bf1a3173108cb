import itertools

import numpy as np
import pytest

from nnopt import ConstraintModel, InputError, evaluate
from nnopt.problems.model.products import term_values


def test_violations_come_back_by_name():
    model = ConstraintModel("abcd", maximize={"a": 3, ("a", "b"): 2}, offset=1)
    model.exactly(1, of="ab", name="one of two")
    model.at_most(1, of=np.array([["a", "c"], ["a", "b"]]), name="apart")
    model.at_least(1, of=["d"])
    model.limit({"a": 4, "b": 5}, upper=8, name="weight")
    checked = evaluate(model, {"a": 1, "b": 1, "c": 0, "d": 0})
    assert (checked.objective, checked.feasible) == (6, False)
    assert list(map(str, checked.violations)) == [
        "one of two: the sum is 2, above 1",
        "apart[1]: the sum is 2, above 1",
        "constraint 2: the sum is 0, below 1",
        "weight: the sum is 9, above 8",
    ]
    assert evaluate(model, [1, 0, 0, 1]).feasible


def test_only_floats_get_a_tolerance():
    floats, integers = ConstraintModel(2), ConstraintModel(2)
    floats.limit([0.1, 0.2], upper=0.3)
    integers.limit([10**15, 1], upper=10**15)
    assert evaluate(floats, [1, 1]).feasible
    assert not evaluate(integers, [1, 1]).feasible


def test_a_variable_may_be_named_by_a_pair():
    model = ConstraintModel([(0, 0), (0, 1)], minimize={(0, 0): 2, ((0, 0), (0, 1)): 5})
    model.exactly(1, of=[(0, 0), (0, 1)])
    assert [evaluate(model, bits).objective for bits in ([1, 0], [1, 1])] == [2, 7]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda model: model.exactly(1, [0, 3]), "no variable 3"),
        (lambda model: model.exactly(1, np.array([-1])), "no variable -1"),
        (lambda model: model.exactly(1, 2), "list of variables"),
        (lambda model: model.at_most(1, [0, 0]), "twice"),
        (lambda model: model.at_most(0.5, [0]), "whole number"),
        (lambda model: model.limit([1, 2], upper=1), "3 a row"),
        (lambda model: model.limit([1, 2, 3]), "finite lower or upper"),
        (lambda model: model.limit([1, 2, 3], lower=2, upper=1), "lower <= upper"),
        (lambda model: model.limit([1, 2, np.nan], upper=1), "finite"),
        (lambda _: ConstraintModel(3, minimize=[1] * 3, maximize=[1] * 3), "not both"),
        (lambda _: ConstraintModel(3, minimize=[1, 2]), "2 variables"),
    ],
)
def test_bad_input_is_refused(act, cause):
    with pytest.raises(InputError, match=cause):
        act(ConstraintModel(3))


def test_integers_products_and_soft_constraints():
    objective = {"a": 3, ("a", "a"): 2, ("b", "b"): 5, ("a", "c", "a", "b"): -1, ("c", "a"): 7}
    model = ConstraintModel("abc", maximize=objective, bounds={"a": (-2, 3), "c": (1, 4)}, offset=1)
    model.limit({("a", "c"): 1, "b": 2}, upper=4, name="hard")
    model.exactly(2, of="ac", name="wish", penalty=3, squared=True)
    model.limit([[1, 0, 0], [0, 1, 1]], lower=[0, 3], name=["p", "q"], penalty=[2, 5])
    terms = model.terms()
    assert not model.is_plain
    assert terms.factors.shape == (3, 3)
    for a, b, c in itertools.product(range(-2, 4), range(2), range(1, 5)):
        value = 1 + 3 * a + 2 * a * a + 5 * b - a * a * b * c + 7 * a * c
        costs = {"wish": 3 * (a + c - 2) ** 2, "p": 2 * max(0, -a), "q": 5 * max(0, 3 - b - c)}
        checked = evaluate(model, [a, b, c])
        assert checked.objective == value - sum(costs.values())
        assert isinstance(checked.objective, int)
        assert checked.feasible == (a * c + 2 * b <= 4)
        unmet = {wish.name: wish.cost for wish in model.unmet([a, b, c])}
        assert unmet == {name: cost for name, cost in costs.items() if cost}
        values = term_values(terms.factors, np.array([a, b, c]))
        assert terms.cost @ values + terms.offset == value
        assert (terms.rows @ values).tolist() == [a * c + 2 * b, a + c, a, b + c]


def test_a_matrix_has_squares_on_its_diagonal_and_a_list_has_none():
    assert ConstraintModel(2, minimize=np.diag([1, 2]), bounds=(0, 5)).objective(np.r_[3, 4]) == 41
    assert ConstraintModel(2, minimize=[1, 2], bounds=(0, 5)).objective(np.r_[3, 4]) == 11


def test_from_arrays_finds_the_bounds_that_rows_imply():
    rows = [[1, -1, 0], [0, 2, 3]]
    model = ConstraintModel.from_arrays([1, 1, 1], rows, [0, -np.inf], [2, 13], (0, np.inf))
    assert model.high.tolist() == [8, 6, 4]
    assert str(*model.violations(np.r_[0, 1, 0])) == "row[0]: the sum is -1, below 0"
    with pytest.raises(InputError, match="variable 2 needs a finite upper bound"):
        ConstraintModel.from_arrays([1, 1, -1], [[1, 1, 0]], upper=3, bounds=(0, None))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_later_constraint_is_not_cut_off_by_a_cap(sign):
    bounds = {0: sorted([0, sign * np.inf]), 1: (0, 9)}
    model = ConstraintModel.from_arrays([sign, 1], [[sign, 1]], lower=3, bounds=bounds)
    model.limit([sign, 1], upper=20)
    model.at_least(5, of=[1])
    for weights, limit in ([sign, 0], {"lower": 10}), ({(0, 1): -sign}, {"upper": -50}):
        with pytest.raises(InputError, match="variable 0 was bounded to suit"):
            model.limit(weights, **limit)
    assert model.constraint_count == 3


def test_a_later_constraint_counts():
    model = ConstraintModel(2)
    before = model.is_plain, model.fault_count(np.r_[1, 1]), model.fingerprint()
    model.at_most(1, of=[0, 1])
    model.at_most([0, 1], of=np.array([[0], [1]]), penalty=1)
    assert before[:2] == (True, 0)
    assert (model.is_plain, model.fault_count(np.r_[1, 1])) == (False, 1)
    assert model.fingerprint() not in (None, before[2])
    assert model.constraint_name(2) == "constraint 1[1]"


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: ConstraintModel("ab", bounds=(0, [1, np.inf])), "'b' needs a finite upper"),
        (lambda: ConstraintModel("ab", bounds={"a": (0.2, 0.8)}), "'a' leave it no whole"),
        (lambda: ConstraintModel(2, bounds=[(0, 3), (0, 5)]), "not pairs"),
        (lambda: ConstraintModel(2, bounds=(0, [1, 2, 3])), "one number or 2"),
        (lambda: ConstraintModel(1, minimize={(0, 0, 0): 1}, bounds=(0, 10**6)), r"2\^53"),
        (lambda: ConstraintModel(1, minimize={(0, 0): 1}, bounds=(0, 10**9)), r"2\^53"),
        (lambda: ConstraintModel(1, minimize=[10**10], bounds=(0, 10**10)), r"2\^62"),
        (lambda: ConstraintModel(1, bounds=(0, 10**9)).limit([10**9], upper=1), r"2\^53"),
        (lambda: ConstraintModel(1).limit([1], upper=1, penalty=-1), "penalty of at least 0"),
        (lambda: ConstraintModel(1).limit([1], upper=1, squared=True), "a penalty to be squared"),
        (lambda: ConstraintModel(1).limit([[1], [2]], upper=[1, np.nan]), "must be numbers"),
        (lambda: evaluate(ConstraintModel(1, bounds=(0, 5)), [2.5]), "whole, from 0 to 5"),
    ],
)
def test_bad_integer_models_are_refused(act, cause):
    with pytest.raises(InputError, match=cause):
        act()
