import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from nnopt import InputError
from nnopt.learners import MLPClassifier, MLPRegressor, Perceptron, SelfOrganizingMap, SOMClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ESTIMATORS = [
    Perceptron(),
    MLPClassifier(max_iter=60),
    MLPRegressor(max_iter=60),
    MLPRegressor((8,), solver="cg", max_iter=20),
    SelfOrganizingMap(max_iter=3),
    SelfOrganizingMap(topology="hexagonal", algorithm="batch"),
    SOMClassifier(max_iter=3),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_bad_data_is_an_input_error(estimator):
    with pytest.raises(InputError, match="NaN"):
        clone(estimator).fit([[0.0], [np.nan]], [0, 1])


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (Perceptron(max_iter=0), "max_iter"),
        (MLPClassifier((4, 0)), "layer's size"),
        (MLPClassifier((10**5, 10**5)), "at most"),
        (MLPClassifier(activation="rellu"), "relu"),
        (MLPClassifier(solver="lbfgs"), "adam, sgd, cg"),
        (MLPClassifier(loss="hinge"), "cross_entropy"),
        (MLPClassifier(learning_rate_init=-1), "learning rate"),
        (MLPClassifier(solver="sgd", momentum=1), "momentum"),
        (MLPClassifier(batch_size=0), "batch_size"),
        (MLPRegressor(loss="cross_entropy"), "logistic or softmax"),
        (SelfOrganizingMap((2, 2, 2)), "shape"),
        (SelfOrganizingMap((3, 3), "ring"), "number of units"),
        (SelfOrganizingMap((10**6, 10**6)), "a side"),
        (SelfOrganizingMap(topology="torus"), "hexagonal"),
        (SelfOrganizingMap(sigma=0), "sigma"),
        (SelfOrganizingMap(learning_rate=2), "above 1"),
        (SelfOrganizingMap(init=[[0.0]]), "100 units"),
        (SelfOrganizingMap(n_clusters=0), "n_clusters"),
    ],
    ids=str,
)
def test_bad_settings_are_named(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit([[0.0], [1.0]], [0, 1])
