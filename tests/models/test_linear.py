import numpy as np
import pytest

from nnopt import ConstraintModel
from nnopt.models.encoders.linear import linearize
from nnopt.runtime.background import in_background
from nnopt.runtime.highs import new_highs
from tests.random_models import feasible_states, random_model


@pytest.mark.parametrize("scale", [1, 0.25])
def test_the_linear_form_has_the_same_solutions_and_optimum(scale):
    solved = 0
    for seed in range(60):
        model = random_model(seed, scale)
        form, states = linearize(model), feasible_states(model)
        if form is None:
            assert model.terms().squared.any()
            continue
        program = form.program
        for state in states:
            columns = form.lift(state)
            sums = program.rows @ columns
            assert ((program.lower <= sums) & (sums <= program.upper)).all()
            assert ((program.low <= columns) & (columns <= program.high)).all()
            value = form.offset + form.sense * program.cost @ columns
            assert value == pytest.approx(model.objective(state))
        highs = new_highs(program, mip_heuristic_run_feasibility_jump=False)
        in_background(highs.run).result()  # HiGHS ties a thread to its first count of threads.
        assert highs.getModelStatus().name == ("kOptimal" if states else "kInfeasible")
        if states:
            best = form.offset + form.sense * highs.getObjectiveValue()
            assert best == pytest.approx(model.objective(states[0]), abs=1e-4)
            solved += 1
    assert solved > 25


def test_unsafe_numbers_give_no_form():
    assert linearize(ConstraintModel(2, minimize={(0, 1): 1}, bounds=(0, 10**5))) is None
    assert linearize(ConstraintModel(2, minimize=[1e-12, -1e-12])) is None
    assert linearize(ConstraintModel.from_arrays([1, 1], np.array([[1e-12, 1]]), 1e-12)) is None
    faint = ConstraintModel(2, minimize=[1, 1])
    faint.limit([2e-7, 1e-7], lower=2e-7, penalty=1e8)
    assert linearize(faint) is None
