"""The perceptron rule (Rosenblatt, 1958), and averaged weights for data that it cannot separate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError, whole_number
from nnopt.learners.checks import Floats, Seed, check_trace_size, finite_matrix
from nnopt.runtime.jit import kernel

# The average settles after a number of examples, not of epochs, so large data needs few epochs.
_AVERAGED_STEPS = 1_000_000
_MIN_AVERAGED_EPOCHS = 3
_MAX_AVERAGED_EPOCHS = 100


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


@dataclass(frozen=True)
class PerceptronTrace:
    """The rule's steps, with a row for each example in turn.

    With two classes a score, a vector of weights and a bias serve both. With more, each of these
    arrays has a second axis, for the class.

    Attributes:
        scores: `w.x + b` as the example is shown.
        updated: whether it was on the wrong side or on the boundary, and so moved the weights.
        weights, biases: their values after the step.
    """

    scores: Floats
    updated: NDArray[np.bool_]
    weights: Floats
    biases: Floats


def show_examples(rows: Floats, inputs: Floats, labels: NDArray[np.int64]) -> int:
    """Apply the rule to each example in turn, and return the number of updates.

    `rows` is changed in place. It has a row of weights, ending in the bias, for each score.
    """
    weights = np.vstack([-rows, rows]) if len(rows) == 1 else np.array(rows, order="C")
    points, order = _with_bias_input(inputs), np.arange(len(inputs))
    updates = _run_epoch(points, labels, order, weights, np.zeros_like(weights), 0)
    rows[:] = weights[-len(rows) :]
    return updates


def trace_examples(rows: Floats, inputs: Floats, labels: NDArray[np.int64]) -> PerceptronTrace:
    """Return the steps that `show_examples` would take. `rows` stays as it is."""
    check_trace_size(len(inputs) * rows.size)
    states, updated = np.empty((len(inputs) + 1, *rows.shape)), np.empty(len(inputs), bool)
    states[0] = rows
    for at in range(len(inputs)):
        states[at + 1] = states[at]
        updated[at] = show_examples(states[at + 1], inputs[at : at + 1], labels[at : at + 1])
    states = states[:, 0] if len(rows) == 1 else states
    scores = np.einsum("e...f,ef->e...", states[:-1], _with_bias_input(inputs))
    return PerceptronTrace(scores, updated, states[1:, ..., :-1], states[1:, ..., -1])


def _with_bias_input(inputs: Floats) -> Floats:
    points = np.ones((len(inputs), inputs.shape[1] + 1))
    points[:, :-1] = inputs
    return points


def train_perceptron(
    inputs: ArrayLike, labels: ArrayLike, *, epochs: int = 1000, seed: Seed = 0
) -> PerceptronFit:
    """Apply the perceptron rule from zero weights, taking the examples in their order.

    If an epoch passes without an update, the rule has converged and its weights are returned.
    Otherwise an averaged perceptron is trained too, and the weights with the fewest errors win.

    Args:
        inputs: a row for each example.
        labels: each example's class number: 0, 1, ...
        epochs: the most passes of the plain rule.
        seed: for the shuffling in the averaged perceptron.

    Raises:
        InputError: if the inputs are not finite, or there is not one label for each row.
    """
    inputs = finite_matrix("inputs", inputs)
    labels = np.asarray(labels)
    if labels.shape != (len(inputs),) or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError("labels must be one class number (0, 1, ...) for each row of inputs")
    labels = labels.astype(np.int64)
    epochs = whole_number("the number of epochs", epochs, 1)
    points = _with_bias_input(inputs)
    weights = np.zeros((max(2, labels.max() + 1), points.shape[1]))
    order, unused = np.arange(len(points)), np.zeros_like(weights)
    updates, epoch, converged = 0, 0, False
    while epoch < epochs and not converged:
        made = _run_epoch(points, labels, order, weights, unused, 0)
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
    """The averaged perceptron (Freund and Schapire, 1999). Returns, for each epoch, the mean of the
    weights over all steps up to its end.

    The rule is slow on features of unlike scale, so it runs on standardised ones, shuffled.
    """
    centre, spread = points.mean(axis=0), points.std(axis=0)
    spread[np.ptp(points, axis=0) == 0] = 1
    centre[-1] = 0
    standard = (points - centre) / spread
    weights, timed_updates = np.zeros((2, classes, points.shape[1]))
    averages = []
    epochs = min(max(_AVERAGED_STEPS // len(points), _MIN_AVERAGED_EPOCHS), _MAX_AVERAGED_EPOCHS)
    for epoch in range(epochs):
        order = generator.permutation(len(points))
        _run_epoch(standard, labels, order, weights, timed_updates, epoch * len(points))
        average = (weights - timed_updates / ((epoch + 1) * len(points))) / spread
        average[:, -1] -= average @ centre
        averages.append(average)
    return averages


@kernel
def _run_epoch(
    points: Floats,
    labels: NDArray[np.int64],
    order: NDArray[np.int64],
    weights: Floats,
    timed_updates: Floats,
    steps_before: int,
) -> int:
    """Show each point once, and return the number of updates.

    A point whose own class does not score highest is added to that class's weights, and subtracted
    from those of the strongest rival. With two classes the rows stay opposite, and row 1 follows
    the textbook rule exactly. `timed_updates` sums each update times its step number: the mean
    weights after t steps are `weights - timed_updates / t`.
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
                timed_updates[own, i] += (steps_before + step) * point[i]
                timed_updates[rival, i] -= (steps_before + step) * point[i]
    return updates
