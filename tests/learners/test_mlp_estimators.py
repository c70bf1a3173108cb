import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neural_network
from sklearn.datasets import (
    load_breast_cancer,
    load_diabetes,
    load_wine,
    make_classification,
    make_moons,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_validate, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nnopt import InputError
from nnopt.learners import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

BITS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def lecture_net(**settings):
    model = MLPRegressor(activation="identity", solver="sgd", learning_rate_init=0.1, **settings)
    return model.set_weights([[[-1, 0], [0, 1]], [[1, -1], [0, 1]]], [[1, 1], [1, 1]])


def test_one_sequential_step():
    model = lecture_net()
    trace = model.trace([[0, 1]], [[1, 0]])
    assert_allclose(trace.values, [[[1, 2]], [[2, 2]]])
    assert_allclose(trace.deltas, [[[-1, 2]], [[1, 2]]])
    model.partial_fit([[0, 1]], [[1, 0]])
    assert_allclose(model.coefs_, [[[-1, 0], [0.1, 0.8]], [[0.9, -1.2], [-0.2, 0.6]]])
    assert_allclose(model.intercepts_, [[1.1, 0.8], [0.9, 0.8]])


def test_sequential_descent_is_a_step_for_each_example():
    targets = np.eye(2)[XOR]
    whole, single = lecture_net(batch_size=1, shuffle=False), lecture_net()
    whole.partial_fit(BITS, targets)
    for bits, target in zip(BITS, targets, strict=True):
        single.partial_fit([bits], [target])
    assert_allclose(whole.coefs_, single.coefs_)


def test_weights_can_be_assigned_or_edited_even_after_pickling():
    model = pickle.loads(pickle.dumps(lecture_net()))
    model.coefs_ = [np.eye(2), np.eye(2)]
    model.intercepts_ = [[0, 0], [0, 0]]
    model.coefs_[1][0, 0] = 5
    assert model.predict([[1, 2]]).tolist() == [[5, 2]]


def test_a_classifier_takes_weights_set_by_hand():
    model = MLPClassifier(activation="step")
    model.set_weights([[[1, 1], [1, 1]], [[1], [-1]]], [[-0.5, -1], [-0.5]])
    assert model.predict(BITS).tolist() == XOR


def test_default_settings_learn_xor():
    scores = [
        MLPClassifier(random_state=seed).fit(BITS, XOR).score(BITS, XOR) for seed in range(40)
    ]
    assert scores.count(1) >= 38


def test_one_hidden_layer_learns_every_boolean_function_of_two_bits():
    tables = np.array(list(product([0, 1], repeat=4))).T
    model = MLPRegressor((8,), "logistic", output_activation="logistic", loss="cross_entropy")
    model.set_params(solver="cg", random_state=0).fit(BITS, tables)
    assert_array_equal(model.predict(BITS).round(), tables)


def test_approximates_a_function_together_with_its_derivative():
    x = np.linspace(-3, 3, 80)[:, None]
    model = MLPRegressor((10,), "tanh", solver="cg", tol=1e-6, random_state=0).fit(x, np.sin(x))
    assert_allclose(model.predict(x), np.sin(x).ravel(), atol=0.01)
    assert_allclose(model.jacobian(x[5:-5]).ravel(), np.cos(x[5:-5]).ravel(), atol=0.03)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"loss": "squared_error"},
        {"solver": "cg", "max_iter": 50},
        {"solver": "sgd", "batch_size": 1, "max_iter": 10},
        {"solver": "sgd", "batch_size": 16, "momentum": 0.9, "max_iter": 50},
    ],
    ids=str,
)
def test_every_solver_learns_unscaled_data(settings):
    X, unseen, y, truth = train_test_split(*load_wine(return_X_y=True), random_state=0)
    assert MLPClassifier(random_state=0, **settings).fit(X, y).score(unseen, truth) > 0.93


def test_units_do_not_matter_and_the_loss_is_in_the_users():
    X, _ = make_moons(100, noise=0.1, random_state=0)
    y = X[:, 0] * X[:, 1]
    plain = MLPRegressor((16,), solver="cg", max_iter=10, random_state=0).fit(X, y)
    X_far, y_far = X * [1e4, 1e-4] + 50, y * 1e3 + 1e6
    far = MLPRegressor((16,), solver="cg", max_iter=10, random_state=0).fit(X_far, y_far)
    assert_allclose((far.predict(X_far) - 1e6) / 1e3, plain.predict(X), atol=1e-4)
    assert far.loss_ == pytest.approx(np.mean((far.predict(X_far) - y_far) ** 2) / 2, rel=1e-4)


def test_standardising_keeps_a_wide_column_large_among_many_alike():
    data = make_classification(1500, 300, n_informative=15, random_state=0)
    X, unseen, y, truth = train_test_split(*data, random_state=0)
    equalised = make_pipeline(StandardScaler(), MLPClassifier(max_iter=20, random_state=0))
    default = MLPClassifier(max_iter=20, random_state=0).fit(X, y).score(unseen, truth)
    assert default > equalised.fit(X, y).score(unseen, truth) + 0.05


def test_the_regressor_stops_before_it_learns_the_noise():
    X, unseen, y, truth = train_test_split(*load_diabetes(return_X_y=True), random_state=1)
    guarded = MLPRegressor(random_state=1).fit(X, y)
    unguarded = MLPRegressor(guard_overfitting=False, random_state=1).fit(X, y)
    assert guarded.converged_
    assert guarded.score(unseen, truth) > max(0.35, unguarded.score(unseen, truth) + 0.2)


def test_the_regressor_goes_on_where_there_is_no_noise():
    x = np.linspace(-3, 3, 120)[:, None]
    assert MLPRegressor(random_state=0).fit(x, np.sin(2 * x[:, 0])).score(x, np.sin(2 * x)) > 0.98


def test_training_in_pieces_equals_training_at_once():
    X, y = make_moons(100, random_state=0)
    settings = {"shuffle": False, "batch_size": 50, "random_state": 0}
    whole = MLPClassifier(max_iter=6, **settings).fit(X, y)
    pieces = MLPClassifier(max_iter=2, warm_start=True, **settings).fit(X, y).fit(X, y)
    for rows in [slice(50), slice(50, None)] * 2:
        pieces.partial_fit(X[rows], y[rows])
    assert_allclose(pieces.predict_proba(X), whole.predict_proba(X))


def test_partial_fit_keeps_to_the_classes_of_its_first_call():
    model = MLPClassifier()
    with pytest.raises(InputError, match="list all classes"):
        model.partial_fit([[0]], ["a"])
    model.partial_fit([[0]], ["a"], classes=["a", "b", "c"])
    assert model.predict_proba([[0]]).shape == (1, 3)
    with pytest.raises(InputError, match="'d'"):
        model.partial_fit([[0]], ["d"])


def test_says_when_the_epochs_ran_out():
    with pytest.warns(ConvergenceWarning):
        model = MLPClassifier(max_iter=3).fit(BITS, XOR)
    assert (model.converged_, model.n_iter_) == (False, 3)


def test_the_default_classifier_is_within_a_point_of_scikit_learn_in_half_the_epochs():
    X, y = load_breast_cancer(return_X_y=True)
    ours, theirs = (
        cross_validate(
            make_pipeline(StandardScaler(), kind(random_state=0)), X, y, cv=3, return_estimator=True
        )
        for kind in (MLPClassifier, neural_network.MLPClassifier)
    )
    assert ours["test_score"].mean() > theirs["test_score"].mean() - 0.01
    assert np.mean([pipeline[-1].n_iter_ for pipeline in ours["estimator"]]) < 100


@pytest.mark.parametrize("settings", [{"solver": "sgd"}, {"standardize": False}], ids=str)
def test_only_adam_on_standard_data_gets_the_settings_for_small_tables(settings):
    plain = {"learning_rate_init": 0.003, "alpha": 0, "tol": 1e-4}
    default, stated = (
        MLPClassifier(max_iter=5, random_state=0, **settings, **more).fit(BITS, XOR)
        for more in ({}, plain)
    )
    assert default.loss_curve_ == stated.loss_curve_


def test_the_defaults_learn_a_rare_class():
    seen, unseen = np.random.default_rng(0).random((2, 600, 2))
    rare, rare_unseen = (np.hypot(*(points - 0.5).T) < 0.1 for points in (seen, unseen))
    predicted = MLPClassifier(random_state=0).fit(seen, rare).predict(unseen)
    assert predicted[rare_unseen].mean() > 0.7
    assert predicted[~rare_unseen].mean() < 0.02


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", [4, 5, 9])
def test_the_defaults_take_logistic_units_past_their_plateau(seed):
    bits, either = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    net = MLPClassifier((8,), "logistic", random_state=seed).fit(bits, either)
    assert net.predict(bits).tolist() == either
