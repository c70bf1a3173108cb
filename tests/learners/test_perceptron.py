import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from nnopt import InputError
from nnopt.learners import MLP, Perceptron
from nnopt.learners.perceptron import train_perceptron

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def separable(seed):
    """Points with a constant 1, their sides, and the margin of the unit vector that parts them."""
    generator = np.random.default_rng(seed)
    points = np.column_stack([generator.normal(size=(200, 4)), np.ones(200)])
    normal = generator.normal(size=5) * [1, 1, 1, 1, 0.3]
    heights = points @ normal / np.linalg.norm(normal)
    clear = np.abs(heights) > 0.1
    return points[clear], np.sign(heights[clear]), np.abs(heights[clear]).min()


@pytest.mark.parametrize("truth", [[0, 0, 0, 1], [0, 1, 1, 1]], ids=["and", "or"])
def test_learns_and_and_or(truth):
    model = Perceptron().fit(BITS, truth)
    assert model.predict(BITS).tolist() == truth
    assert model.converged_
    assert model.n_errors_ == 0


def test_stops_on_xor_and_says_so():
    with pytest.warns(ConvergenceWarning, match="not be linearly separable"):
        model = Perceptron().fit(BITS, [0, 1, 1, 0])
    assert not model.converged_
    assert model.n_errors_ == np.sum(model.predict(BITS) != [0, 1, 1, 0]) > 0


@pytest.mark.parametrize("seed", range(5))
def test_follows_the_textbook_rule_within_novikoffs_bound(seed):
    points, sides, margin = separable(seed)
    weights, updates = np.zeros(5), 0
    while np.any(sides * (points @ weights) <= 0):
        for point in points * sides[:, None]:
            if point @ weights <= 0:
                weights, updates = weights + point, updates + 1
    model = Perceptron().fit(points[:, :-1], sides)
    assert np.append(model.coef_, model.intercept_) == pytest.approx(weights)
    assert model.n_updates_ == updates <= (np.linalg.norm(points, axis=1).max() / margin) ** 2


def test_separates_a_class_that_lies_between_two_others():
    points, blob = make_blobs(
        90, centers=[[-5, 0], [0, 0], [5, 0]], cluster_std=0.4, random_state=0
    )
    names = np.array(["left", "middle", "right"])[blob]
    model = Perceptron().fit(points, names)
    assert model.converged_
    assert model.score(points, names) == 1


def test_noisy_unscaled_data_still_gives_a_good_classifier():
    generator = np.random.default_rng(0)
    points = generator.normal(size=(4000, 3))
    truth = points[:, 0] + points[:, 1] > 0.5
    noisy = points[:, 0] + points[:, 1] + generator.normal(0, 0.5, 4000) > 0.5
    unscaled = points * [1e3, 1e-3, 0] + [5e4, 7, 0.1]
    fit = train_perceptron(unscaled, noisy, epochs=20)
    predicted = MLP([fit.weights], [fit.biases]).predict(unscaled)[:, 0] > 0
    assert not fit.converged
    assert fit.errors == np.sum(predicted != noisy)
    assert np.mean(predicted == truth) > 0.98


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, -1, 1], [0, 0.5, 1, 1]])
def test_the_core_refuses_labels_that_are_not_class_numbers(labels):
    with pytest.raises(InputError, match="class number"):
        train_perceptron(BITS, labels)


def test_a_trace_of_and_is_the_table_worked_by_hand():
    model = Perceptron()
    trace = model.trace(BITS, [0, 0, 0, 1])
    assert trace.scores.tolist() == [0, -1, -1, -1]
    assert trace.updated.tolist() == [True, False, False, True]
    assert trace.weights.tolist() == [[0, 0], [0, 0], [0, 0], [1, 1]]
    assert trace.biases.tolist() == [-1, -1, -1, 0]
    assert vars(model) == vars(Perceptron())


@pytest.mark.parametrize("classes", [2, 3])
def test_single_steps_follow_the_trace_and_end_where_fit_does(classes):
    points, blob = make_blobs(30, centers=classes, random_state=1)
    names = np.array(["a", "b", "c"])[blob]
    whole, model = Perceptron().fit(points, names), Perceptron()
    for _ in range(whole.n_iter_):
        trace = model.trace(points, names)
        for point, name, weights in zip(points, names, trace.weights, strict=True):
            model.partial_fit([point], [name], classes=names)
            assert model.coef_.squeeze().tolist() == weights.tolist()
    assert model.coef_.tolist() == whole.coef_.tolist()
    assert (model.n_updates_, model.converged_) == (whole.n_updates_, True)


def test_steps_start_from_weights_set_by_hand():
    model = Perceptron().set_weights([1, -1], 0.5, classes=[-1, 1]).partial_fit([[1, 2]], [1])
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[2, 1]], [1.5])
    with pytest.raises(InputError, match="y holds 0"):
        model.partial_fit([[1, 2]], [0])
    with pytest.raises(InputError, match="list all classes"):
        Perceptron().partial_fit([[1, 2]], [1])
    with pytest.raises(InputError, match="share one row"):
        Perceptron().set_weights([[1, 2], [3, 4]])
