import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnopt import InputError
from nnopt.learners import MLP, Activation
from nnopt.learners.descent import conjugate_gradients, train
from nnopt.learners.optimizers import Adam, GradientDescent

HIDDEN = ["identity", "logistic", "tanh", "relu", Activation(np.sin, np.cos)]
ENDS = [
    ("identity", "squared_error"),
    ("logistic", "squared_error"),
    ("softmax", "squared_error"),
    ("logistic", "cross_entropy"),
    ("softmax", "cross_entropy"),
]


def central_differences(function, values, step=1e-6):
    """The derivatives of `function()` by each entry of `values`, an array that it reads."""
    derivatives = []
    for i, value in enumerate(values.copy()):
        values[i] = value + step
        above = function()
        values[i] = value - step
        derivatives.append((above - function()) / (2 * step))
        values[i] = value
    return np.array(derivatives)


def test_xor_by_fixed_weights():
    net = MLP([[[1, 1], [1, 1]], [[1], [-1]]], [[-0.5, -1], [-0.5]], "step", "step")
    bits, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert net.trace(bits, xor).nets[-1].ravel().tolist() == [-0.5, 0.5, 0.5, -0.5]
    assert net.predict(bits).ravel().tolist() == xor


def test_one_gradient_through_a_plugged_in_activation():
    parabola = Activation(lambda a: 9 - a**2, lambda a: -2 * a)
    trace = MLP([[[1], [1]]], output=parabola).trace([[1, 2]], [2])
    assert trace.values[-1].item() == 0
    assert trace.error == 2
    assert trace.weight_gradients[0].ravel().tolist() == [12, 24]


@pytest.mark.parametrize("hidden", HIDDEN)
@pytest.mark.parametrize(("output", "loss"), ENDS)
def test_derivatives_match_finite_differences(hidden, output, loss):
    generator = np.random.default_rng(0)
    net = MLP.random((3, 5, 4, 2, 3), hidden, output, seed=1)
    inputs, targets = generator.normal(size=(6, 3)), generator.dirichlet([1, 1, 1], 6)

    def error():
        outputs = net.predict(inputs)
        if loss == "squared_error":
            return np.sum((outputs - targets) ** 2) / 2
        misses = (1 - targets) * np.log(1 - outputs) if output == "logistic" else 0
        return -np.sum(targets * np.log(outputs) + misses)

    trace = net.trace(inputs, targets, loss)
    assert trace.error == pytest.approx(error())
    for i, expected in enumerate(net.split(central_differences(error, net.parameters))):
        assert_allclose(trace.weight_gradients[i], expected[:-1], atol=1e-7)
        assert_allclose(trace.bias_gradients[i], expected[-1], atol=1e-7)
    by_input = central_differences(lambda: net.predict(inputs), inputs.T)
    assert_allclose(net.jacobian(inputs), by_input.transpose(1, 2, 0), atol=1e-7)


@pytest.mark.parametrize("rows", [0, 1, 2500])
def test_scores_float32_rows_in_float32(rows):
    net = MLP.random((14, 24, 1), seed=0)
    inputs = np.random.default_rng(0).standard_normal((rows, 14), dtype=np.float32)
    (first, second), (first_bias, second_bias) = net.weights, net.biases
    scores = net.predict(inputs)
    assert scores.dtype == np.float32
    expected = np.maximum(inputs @ first + first_bias, 0) @ second + second_bias
    assert_allclose(scores, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("weights", "biases", "cause"),
    [
        ([], None, "a layer or more"),
        ([np.ones((2, 3)), np.ones((2, 1))], None, "each of the 3 units"),
        ([np.ones((2, 3))], [[0, 0]], "3 finite numbers"),
        ([[[np.nan]]], None, "NaN"),
        ([[[1, 2], [3]]], None, "array of numbers"),
    ],
)
def test_refuses_weights_that_do_not_fit(weights, biases, cause):
    with pytest.raises(InputError, match=cause):
        MLP(weights, biases)


def test_adam_follows_the_published_rule():
    adam, parameters = Adam(0.01), np.zeros(4)
    expected, mean, square = np.zeros((3, 4))
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(30, 4)), 1):
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        adam.step(parameters, gradient)
    assert_allclose(parameters, expected)


@pytest.mark.parametrize("by_steps", [True, False])
def test_a_linear_net_reaches_the_ridge_solution(by_steps):
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(3000, 3))
    targets = inputs @ [1, -2, 3] + 4 + generator.normal(size=3000)
    net = MLP.random((3, 1), seed=0)
    if by_steps:
        optimizer = GradientDescent(0.5, momentum=0.3)
        train(net, inputs, targets, optimizer=optimizer, batch_size=3000, epochs=40, alpha=500)
    else:
        assert conjugate_gradients(net, inputs, targets, alpha=500).converged
    points = np.column_stack([inputs, np.ones(3000)])
    ridge = np.linalg.solve(points.T @ points + np.diag([500, 500, 500, 0]), points.T @ targets)
    assert_allclose(net.parameters, ridge, atol=1e-4)


def test_divergence_is_reported_and_leaves_finite_weights():
    net = MLP.random((1, 1), seed=0)
    with pytest.raises(InputError, match="diverged"):
        train(net, [[100.0], [200.0]], [1, 2], optimizer=GradientDescent(10))
    assert np.isfinite(net.parameters).all()
