"""Rosenblatt's learning rule, and good weights where it does not come to an end."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError, whole_number
from nnopt.learners.checks import Floats, Seed, finite_table
from nnopt.runtime.jit import kernel

_AVERAGED_STEPS = 1_000_000  # the average settles by steps, so large data needs few epochs


@dataclass(frozen=True)
class PerceptronFit:
    """Scores are `inputs @ weights + biases`, which `MLP([weights], [biases])` computes too.

    Two classes share one score, positive for class 1; more classes have a score each.
    `updates`, `epochs` and `converged` describe the textbook rule's run, and `errors` counts the
    training examples that the returned weights get wrong.
    """

    weights: Floats
    biases: Floats
    updates: int
    epochs: int
    converged: bool
    errors: int


def train_perceptron(
    inputs: ArrayLike, labels: ArrayLike, *, epochs: int = 1000, seed: Seed = 0
) -> PerceptronFit:
    """Learn `labels` (0, 1, ...) from zero weights, taking the examples in their order.

    If an epoch passes without an update, the rule has converged and its weights are returned.
    Otherwise its last weights are arbitrary, and the best of `_averaged_weights` compete with them.
    """
    inputs = finite_table("inputs", inputs)
    labels = np.asarray(labels)
    if labels.shape != (len(inputs),) or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError("labels must be one class number (0, 1, ...) for each row of inputs")
    labels = labels.astype(np.int64)
    epochs = whole_number("the number of epochs", epochs, 1)
    points = np.ones((len(inputs), inputs.shape[1] + 1))
    points[:, :-1] = inputs
    weights = np.zeros((max(2, labels.max() + 1), points.shape[1]))
    order, unused_lag = np.arange(len(points)), np.zeros_like(weights)
    updates, epoch, converged = 0, 0, False
    while epoch < epochs and not converged:
        made = _run_epoch(points, labels, order, weights, unused_lag, 0)
        updates, epoch, converged = updates + made, epoch + 1, made == 0

    def errors(candidate: Floats) -> int:
        return int(np.count_nonzero((points @ candidate.T).argmax(axis=1) != labels))

    if not converged:
        averages = _averaged_weights(points, labels, len(weights), np.random.default_rng(seed))
        weights = min([*reversed(averages), weights], key=errors)
    scoring = weights[1:] if len(weights) == 2 else weights
    return PerceptronFit(
        scoring[:, :-1].T.copy(), scoring[:, -1].copy(), updates, epoch, converged, errors(weights)
    )


def _averaged_weights(
    points: Floats, labels: NDArray[np.int64], classes: int, generator: np.random.Generator
) -> list[Floats]:
    """Freund and Schapire's average of the weights over all steps so far, after each epoch.

    The rule is slow on features of unlike scale, so it runs on standardised ones, shuffled.
    """
    centre, spread = points.mean(axis=0), points.std(axis=0)
    spread[np.ptp(points, axis=0) == 0] = 1
    centre[-1] = 0
    standard = (points - centre) / spread
    weights, lag = np.zeros((2, classes, points.shape[1]))
    averages = []
    for epoch in range(min(max(_AVERAGED_STEPS // len(points), 3), 100)):
        order = generator.permutation(len(points))
        _run_epoch(standard, labels, order, weights, lag, epoch * len(points))
        average = (weights - lag / ((epoch + 1) * len(points))) / spread
        average[:, -1] -= average @ centre
        averages.append(average)
    return averages


@kernel
def _run_epoch(
    points: Floats,
    labels: NDArray[np.int64],
    order: NDArray[np.int64],
    weights: Floats,
    lag: Floats,
    steps_before: int,
) -> int:
    """Add each point that does not win outright to its class's row, and take it from its rival's.

    With two classes the rows stay opposite, and row 1 follows the textbook rule exactly. `lag`
    sums the updates times their step numbers, from which the mean weights follow.
    """
    classes, size = weights.shape
    updates = 0
    for step in range(len(order)):
        point, own = points[order[step]], labels[order[step]]
        own_score, rival_score, rival = 0.0, -np.inf, 1 if own == 0 else 0
        for label in range(classes):
            score = 0.0
            for i in range(size):
                score += weights[label, i] * point[i]
            if label == own:
                own_score = score
            elif score > rival_score:
                rival_score, rival = score, label
        if not own_score > rival_score:
            updates += 1
            for i in range(size):
                weights[own, i] += point[i]
                weights[rival, i] -= point[i]
                lag[own, i] += (steps_before + step) * point[i]
                lag[rival, i] -= (steps_before + step) * point[i]
    return updates
