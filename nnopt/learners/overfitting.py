"""How long a net may train before it starts to learn the noise."""

import math
from collections.abc import Callable

import numpy as np

from nnopt.learners.checks import Floats
from nnopt.learners.descent import History
from nnopt.learners.mlp import MLP

_FEWEST_ROWS = 100  # with fewer, the rows held out would tell too little
_HELD_OUT = 0.2
_WORSE = 1.1  # times the lowest error so far
_LONGER = 3  # times the epochs that led to it


def may_overfit(net: MLP, rows: int) -> bool:
    """Whether there are rows enough to try, but too few to pin down the weights."""
    return _FEWEST_ROWS <= rows < 2 * net.parameters.size


def epochs_before_overfitting(
    trial: MLP,
    inputs: Floats,
    targets: Floats,
    train: Callable[[MLP, Floats, Floats, int], History],
    epochs: int,
    generator: np.random.Generator,
) -> int | None:
    """Train `trial` on most rows. If its squared error on the others turns upwards for good,
    return the epochs after which that was lowest."""
    held, kept = np.split(generator.permutation(len(inputs)), [int(_HELD_OUT * len(inputs))])
    examples = inputs[kept], targets[kept]
    done, best_epochs, lowest = 0, 0, math.inf
    while done < epochs:
        history = train(trial, *examples, min(5 + done // 4, epochs - done))
        done += len(history.losses)
        error = float(np.square(trial.predict(inputs[held]) - targets[held]).sum())
        if error < lowest:
            best_epochs, lowest = done, error
        finished = history.converged or done == epochs
        if error > _WORSE * lowest and (finished or done >= _LONGER * best_epochs + 30):
            return best_epochs
        if finished:
            break
    return None
