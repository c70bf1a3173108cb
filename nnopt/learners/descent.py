"""Training an MLP: by steps on batches of examples, or by conjugate gradients on all of them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnopt.errors import InputError, whole_number
from nnopt.learners.backpropagation import Signals
from nnopt.learners.checks import Floats, Seed, non_negative
from nnopt.learners.mlp import MLP
from nnopt.learners.optimizers import Adam, Optimizer

_BLOCK_ROWS = 2048  # examples in one pass; larger batches are split, to stay in the cache


@dataclass(frozen=True)
class History:
    """The course of one training run.

    Attributes:
        losses: the mean error in each epoch or iteration.
        converged: whether training ended because the error had stopped falling.
    """

    losses: list[float]
    converged: bool


class _Objective:
    """The batch's error plus `alpha / 2` times the squared weights, divided by the batch size."""

    def __init__(self, net: MLP, loss: str, alpha: float) -> None:
        self.gradient = np.empty_like(net.parameters)
        self._net = net
        self._loss = loss
        self._alpha = non_negative("alpha", alpha)
        self._layers = net.split(net.parameters)
        self._gradients = net.split(self.gradient)
        self._signals: dict[int, Signals] = {}

    def __call__(self, inputs: Floats, targets: Floats) -> float:
        """Return the value on this batch, and leave its gradient in `gradient`."""
        count = len(inputs)
        error = self._backpropagate(inputs[:_BLOCK_ROWS], targets[:_BLOCK_ROWS])
        for start in range(_BLOCK_ROWS, count, _BLOCK_ROWS):
            so_far = self.gradient.copy()
            rows = slice(start, start + _BLOCK_ROWS)
            error += self._backpropagate(inputs[rows], targets[rows])
            self.gradient += so_far
        if self._alpha:
            for layer, gradient in zip(self._layers, self._gradients, strict=True):
                weights = layer[:-1]
                error += self._alpha / 2 * float(np.vdot(weights, weights))
                gradient[:-1] += self._alpha * weights
        self.gradient *= 1 / count
        return error / count

    def _backpropagate(self, inputs: Floats, targets: Floats) -> float:
        count = len(inputs)
        if count not in self._signals:
            self._signals[count] = Signals(self._layers, self._net.activations, count)
        return self._signals[count].backpropagate(inputs, targets, self._loss, self._gradients)


def train(
    net: MLP,
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    loss: str = "squared_error",
    optimizer: Optimizer | None = None,
    epochs: int = 200,
    batch_size: int = 200,
    alpha: float = 0.0,
    shuffle: bool = True,
    tolerance: float = 0.0,
    patience: int | None = None,
    seed: Seed = None,
) -> History:
    """Train a net in place by mini-batch gradient descent.

    Args:
        net: the net, whose present weights are the starting point.
        inputs, targets: a row of each for every example.
        loss: "squared_error" (half the summed squares) or "cross_entropy".
        optimizer: makes a step after each batch; by default `Adam()`.
        epochs: the most passes over the examples.
        batch_size: the examples in a batch; 1 is sequential descent.
        alpha: adds `alpha / 2` times the squared weights to a batch's summed loss.
        shuffle: whether each epoch takes the examples in a new order.
        tolerance, patience: stop once `patience` epochs have together gained less than `tolerance`.
            For the squared error that is a share of the targets' variance.
        seed: for the shuffling.

    Returns:
        The loss of each epoch, and whether `patience` ended the training.

    Raises:
        InputError: if the examples do not fit the net, or training diverges. After divergence the
            net holds the weights of the last whole epoch.
    """
    inputs, targets = net.examples(inputs, targets, loss)
    batch_size = whole_number("batch_size", batch_size, 1)
    tolerance = non_negative("the tolerance", tolerance)
    if loss == "squared_error":
        tolerance *= float(targets.var(axis=0).sum()) or 1.0
    optimizer = optimizer or Adam()
    objective = _Objective(net, loss, alpha)
    generator = np.random.default_rng(seed)
    order = np.arange(len(inputs))
    losses: list[float] = []
    lowest, idle_epochs = math.inf, 0
    for _ in range(whole_number("the number of epochs", epochs, 1)):
        if shuffle:
            generator.shuffle(order)
        before, total = net.parameters.copy(), 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(order), batch_size):
                rows = order[start : start + batch_size]
                total += len(rows) * objective(inputs.take(rows, 0), targets.take(rows, 0))
                optimizer.step(net.parameters, objective.gradient)
        if not (math.isfinite(total) and np.isfinite(net.parameters).all()):
            net.parameters[:] = before
            raise InputError("training diverged: lower the learning rate, or scale the data")
        losses.append(total / len(order))
        if losses[-1] < lowest - tolerance:
            lowest, idle_epochs = losses[-1], 0
        else:
            idle_epochs += 1
        if idle_epochs == patience:
            return History(losses, converged=True)
    return History(losses, converged=False)


def conjugate_gradients(
    net: MLP,
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    loss: str = "squared_error",
    iterations: int = 200,
    alpha: float = 0.0,
    tolerance: float = 1e-5,
) -> History:
    """Train a net in place by SciPy's Polak-Ribiere method, on all examples at once.

    Args:
        net, inputs, targets, loss, alpha: as for `train`.
        iterations: the most line searches.
        tolerance: stop when no component of the gradient is above this.

    Returns:
        The loss after each line search, and whether the gradient fell below `tolerance`.

    Raises:
        InputError: if the examples do not fit the net, or the error overflows.
    """
    from scipy.optimize import OptimizeResult, minimize

    inputs, targets = net.examples(inputs, targets, loss)
    options = {
        "maxiter": whole_number("the number of iterations", iterations, 1),
        "gtol": non_negative("the tolerance", tolerance),
    }
    objective = _Objective(net, loss, alpha)
    losses: list[float] = []

    def error_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        net.parameters[:] = parameters
        return objective(inputs, targets), objective.gradient.astype(np.float64)

    def record(intermediate_result: OptimizeResult) -> None:
        losses.append(float(intermediate_result.fun))

    start = net.parameters.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):  # a line search may overshoot
        result = minimize(
            error_and_gradient, start, method="CG", jac=True, callback=record, options=options
        )
    if not np.isfinite(result.fun):
        net.parameters[:] = start
        raise InputError("the error overflows: scale the data")
    net.parameters[:] = result.x
    return History(losses or [float(result.fun)], bool(result.success))
