"""Early stopping: how long a net may train before it starts to learn the noise."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.learners.descent import History
from nnopt.learners.mlp import MLP

_MIN_ROWS = 100  # with fewer, the validation error would be too noisy
_SAFE_ROWS_PER_WEIGHT = 2  # with this much data the trial is not worth its time
_VALIDATION_SHARE = 0.2  # of the rows
_OVERFIT_ABOVE = 1.1  # times the lowest validation error so far
# The error may rise and fall again. So a rise counts only once training has gone on for this many
# times the best number of epochs, plus a fixed number.
_PATIENCE_FACTOR = 3
_PATIENCE_EPOCHS = 30


class Turn(NamedTuple):
    """Where the validation error was lowest, before it rose."""

    epochs: int
    unexplained: float  # that error, as a share of the targets' variance


def may_overfit(net: MLP, rows: int) -> bool:
    """Whether there are enough rows for a validation set, but too few to determine the weights."""
    return _MIN_ROWS <= rows < _SAFE_ROWS_PER_WEIGHT * net.parameters.size


def turn_to_overfitting(
    net: MLP,
    inputs: Floats,
    targets: Floats,
    train: Callable[[Floats, Floats, int], History],
    epochs: int,
    generator: np.random.Generator,
) -> Turn | None:
    """Train `net` on most rows, and watch its squared error on the others.

    `train(inputs, targets, epochs)` trains it further. Returns where the error was lowest if it
    has risen since, else None.
    """
    order = generator.permutation(len(inputs))
    held, kept = np.split(order, [int(_VALIDATION_SHARE * len(inputs))])
    examples = inputs[kept], targets[kept]
    done, best_epochs, lowest = 0, 0, math.inf
    while done < epochs:
        # Validate at growing intervals, since late epochs change less.
        history = train(*examples, min(5 + done // 4, epochs - done))
        done += len(history.losses)
        error = float(np.square(net.predict(inputs[held]) - targets[held]).sum())
        if error < lowest:
            best_epochs, lowest = done, error
        finished = history.converged or done == epochs
        waited = done >= _PATIENCE_FACTOR * best_epochs + _PATIENCE_EPOCHS
        if error > _OVERFIT_ABOVE * lowest and (finished or waited):
            variance = float(targets.var(axis=0).sum()) or 1.0
            return Turn(best_epochs, min(1.0, lowest / len(held) / variance))
        if finished:
            break
    return None
