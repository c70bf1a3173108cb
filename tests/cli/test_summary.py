from dataclasses import replace

import pytest

import nnopt
from nnopt.cli.summary import result_fields, summary


def shown(problem, result):
    return "\n".join(summary(problem, result, None)), result_fields(problem, result, None)


@pytest.mark.parametrize(
    ("sense", "bound", "line"),
    [
        ({"minimize": [10, 30]}, 8, "lower bound 8: at most 25.00% above optimal"),
        ({"maximize": [30, 10]}, 33, "upper bound 33: at most 10.00% below optimal"),
        ({"minimize": [-10, 30]}, -12, "lower bound -12: at most 20.00% above optimal"),
        ({"minimize": [10, 30]}, -1, "lower bound -1"),
    ],
)
def test_a_bound_is_shown_on_its_side(sense, bound, line):
    model = nnopt.ConstraintModel(["a", "b"], **sense)
    model.limit([1, 1], lower=1, upper=1)
    result = nnopt.solve(model)
    assert "proven optimal" in shown(model, result)[0]
    text, fields = shown(model, replace(result, stop_reason="budget", bound=bound))
    assert (line in text.split("\n"), fields["bound"]) == (True, bound)


def test_unmet_soft_constraints_are_listed():
    model = nnopt.ConstraintModel(["a", "b"], minimize=[1, 5])
    model.limit([1, 1], lower=2, name="both", penalty=3)
    text, fields = shown(model, nnopt.solve(model))
    assert "unmet soft constraints, costing 3\n  both: " in text
    assert [(u["name"], u["amount"], u["cost"]) for u in fields["unmet"]] == [("both", 1, 3)]


def test_a_conflict_is_named():
    model = nnopt.ConstraintModel(["a", "b"], minimize=[1, 5])
    model.limit([1, 1], lower=2, name="both")
    model.limit([1, 0], upper=0, name="not a")
    result = replace(nnopt.solve(model), conflict=("both", "not a"))
    text, fields = shown(model, result)
    assert "it is proven that none exists" in text
    assert "these cannot hold together: both; not a" in text
    assert fields["conflict"] == ("both", "not a")


def test_a_model_is_shown_to_the_cent():
    model = nnopt.ConstraintModel(["a"], maximize=[2_000_000.07])
    model.limit([10_000.03], upper=0, name="budget", penalty=1)
    text = shown(model, nnopt.solve(model))[0]
    assert "feasible, objective 1990000.04" in text
    assert "costing 10000.03" in text
