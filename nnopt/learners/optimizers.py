"""Rules that turn a gradient into a step. Each keeps its state, so it serves one net."""

import math
from typing import Protocol

import numpy as np

from nnopt.errors import positive_number
from nnopt.learners.checks import Floats, non_negative


class Optimizer(Protocol):
    """What `train` calls after each batch."""

    def step(self, parameters: Floats, gradient: Floats) -> None:
        """Move `parameters` in place. `gradient` may be overwritten."""


class GradientDescent:
    """Steps `rate` times the gradient downhill, plus `momentum` times the previous step.

    Raises:
        InputError: unless `rate` is above 0 and `momentum` is in [0, 1).
    """

    def __init__(self, rate: float = 0.1, momentum: float = 0.0) -> None:
        self.rate = positive_number("the learning rate", rate)
        self.momentum = non_negative("momentum", momentum, below=1)
        self._last_step: Floats | float = 0.0

    def step(self, parameters: Floats, gradient: Floats) -> None:
        self._last_step = self.momentum * self._last_step - self.rate * gradient
        parameters += self._last_step


class Adam:
    """Adam (Kingma and Ba, 2015): steps `rate` times the gradient's running mean, divided by the
    root of its running mean square.

    Raises:
        InputError: unless `rate` is above 0.
    """

    # These are the paper's beta 1, beta 2 and epsilon.
    MEAN_DECAY = 0.9
    SQUARE_DECAY = 0.999
    EPSILON = 1e-8

    def __init__(self, rate: float = 0.003) -> None:
        self.rate = positive_number("the learning rate", rate)
        self._steps = 0

    def step(self, parameters: Floats, gradient: Floats) -> None:
        if not self._steps:
            self._sum = np.zeros_like(parameters)
            self._squares = np.zeros_like(parameters)
        self._steps += 1
        self._sum *= self.MEAN_DECAY
        self._sum += gradient
        self._squares *= self.SQUARE_DECAY
        self._squares += np.square(gradient, out=gradient)
        # Dividing each decayed sum by the total of its weights gives the bias-corrected mean.
        total = (1 - self.MEAN_DECAY**self._steps) / (1 - self.MEAN_DECAY)
        root_total = math.sqrt((1 - self.SQUARE_DECAY**self._steps) / (1 - self.SQUARE_DECAY))
        step = np.sqrt(self._squares, out=gradient)
        step += self.EPSILON * root_total
        np.divide(self._sum, step, out=step)
        step *= self.rate * root_total / total
        parameters -= step
