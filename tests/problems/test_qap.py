import numpy as np
import pandas as pd
import pytest
from scipy.optimize import quadratic_assignment

import nnopt
from nnopt import QAP, InputError

FLOW, DISTANCE = np.random.default_rng(0).integers(20, size=(2, 6, 6))


def test_the_cost_is_scipy_s():
    found = quadratic_assignment(FLOW, DISTANCE)
    assert nnopt.evaluate(QAP(FLOW, DISTANCE), found.col_ind).objective == found.fun


def test_faults_are_named():
    problem = QAP(FLOW, DISTANCE, locations="abcdef")
    violations = nnopt.evaluate(problem, [0, 0, 2, 3, 4, 5]).violations
    assert list(map(str, violations)) == ["shared location: a", "empty location: b"]
    for answer in [0, 1], [1, 2, 3, 4, 5, 6], [0.5] * 6, dict.fromkeys(range(6), "z"):
        with pytest.raises(InputError):
            problem.as_solution(answer)


def test_tables_are_joined_by_name():
    names = list("uvwxyz")
    problem = QAP(pd.DataFrame(FLOW, names, names)[names[::-1]], DISTANCE, locations="abcdef")
    assert np.array_equal(problem.flow, FLOW)
    solution = np.array([1, 0, 2, 3, 5, 4])
    assert problem.labeled(solution) == dict(zip(names, "bacdfe", strict=True))
    assert problem.as_solution(problem.labeled(solution)).tolist() == solution.tolist()


@pytest.mark.parametrize(
    ("flow", "distance", "cause"),
    [
        (FLOW, DISTANCE[:5, :5], "6 facilities but 5 locations"),
        (FLOW[:5], DISTANCE, "square"),
        (FLOW * np.nan, DISTANCE, "finite"),
        (FLOW * 2**32, DISTANCE * 2**32, r"2\^62"),
        (np.broadcast_to(0, (10**5, 10**5)), DISTANCE, "1 to 5,000"),
    ],
)
def test_bad_matrices_are_refused(flow, distance, cause):
    with pytest.raises(InputError, match=cause):
        QAP(flow, distance)
