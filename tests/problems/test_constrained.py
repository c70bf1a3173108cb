import numpy as np
import pytest

from nnopt import ConstraintModel, InputError, evaluate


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
