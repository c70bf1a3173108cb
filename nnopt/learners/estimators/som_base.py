"""What both map estimators share: settings, training and readings."""

import copy
import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from nnopt.errors import InputError, positive_number, whole_number
from nnopt.learners import som, som_steps
from nnopt.learners.checks import Floats, finite_matrix, one_of
from nnopt.learners.estimators.validation import (
    RandomStateLike,
    generator,
    query,
    validated,
)
from nnopt.learners.grid import Grid
from nnopt.learners.som_training import interpolate, principal_plane, train_batch, train_online
from nnopt.runtime.arrays import Integers

# The default number of epochs. Kohonen advises some hundred online steps for each unit, however few
# the samples are.
_ONLINE_STEPS_PER_UNIT = 200
_MIN_ONLINE_EPOCHS = 10
_MAX_ONLINE_EPOCHS = 1000
_BATCH_EPOCHS = 20


def is_online(estimator: "BaseMap") -> bool:
    """Return whether a map learns from one sample at a time."""
    return estimator.algorithm == "online"


@dataclass(eq=False, repr=False)
class BaseMap(BaseEstimator):
    """Subclasses say what the units stand for: clusters, or classes."""

    shape: int | tuple[int, int] = (10, 10)
    topology: str = "rectangular"
    _: KW_ONLY
    algorithm: str = "online"
    max_iter: int | None = None
    sigma: float | None = None
    final_sigma: float = 0.65
    learning_rate: float = 0.5
    final_learning_rate: float = 0.01
    init: str | ArrayLike = "pca"
    random_state: RandomStateLike = None

    _steps_taken = math.inf  # of the schedule that `partial_fit` follows

    def winner(self, X: ArrayLike) -> Integers:
        """Return the nearest unit of each row of X. Units are numbered row by row."""
        points = query(self, X)
        return som.winners(self.weights_, points)[0]

    def quantization_error(self, X: ArrayLike) -> float:
        """Return the mean distance from a row of X to its winner."""
        points = query(self, X)
        return som.quantization_error(self.weights_, points)

    def topographic_error(self, X: ArrayLike) -> float:
        """Return the share of X's rows whose two nearest units touch by neither side nor corner."""
        points = query(self, X)
        return som.topographic_error(self.grid_, self.weights_, points)

    def u_matrix(self) -> Floats:
        """Return each unit's mean distance to its neighbours, shape (rows, columns)."""
        check_is_fitted(self)
        return som.u_matrix(self.grid_, self.weights_)

    @available_if(is_online)
    def trace(self, X: ArrayLike) -> som_steps.MapTrace:
        """Return each step that the rows of X would cause, shown in order. No weight changes.

        Raises:
            InputError: if the data or a setting is invalid, or the trace would be too large.
        """
        trial = copy.copy(self)
        coming = trial._coming_steps(X)
        return som_steps.trace_steps(trial.grid_, trial.weights_, *coming)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def _organize(self, points: Floats) -> None:
        grid, source = Grid(self.shape, self.topology), generator(self.random_state)
        online = one_of("algorithm", self.algorithm, ("online", "batch")) == "online"
        if self.max_iter is not None:
            epochs = whole_number("max_iter", self.max_iter)
        elif online:
            epochs = _ONLINE_STEPS_PER_UNIT * grid.size // len(points)
            epochs = min(max(epochs, _MIN_ONLINE_EPOCHS), _MAX_ONLINE_EPOCHS)
        else:
            epochs = _BATCH_EPOCHS
        sigmas, rates = self._schedule(grid)
        weights = self._first_weights(grid, points, source)
        if epochs and online:
            weights = train_online(grid, weights, points, epochs, sigmas, rates, source)
        elif epochs:
            weights = train_batch(grid, weights, points, epochs, sigmas)
        self.grid_, self.weights_, self.n_iter_ = grid, weights, epochs
        self._steps_taken = math.inf if epochs else 0

    def _schedule(self, grid: Grid) -> tuple[tuple[float, float], tuple[float, float]]:
        """The first and last neighbourhood width, and the first and last learning rate."""
        final = positive_number("final_sigma", self.final_sigma)
        first = max(grid.rows / 4, grid.columns / 4, final) if self.sigma is None else self.sigma
        sigmas = positive_number("sigma", first), min(final, first)
        rates = (
            positive_number("learning_rate", self.learning_rate),
            positive_number("final_learning_rate", self.final_learning_rate),
        )
        if max(rates) > 1:
            raise InputError("a learning rate above 1 would carry a unit past the sample")
        return sigmas, rates

    def _coming_steps(self, X: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The checked samples, and the rate and width for each. A new map starts from `init`."""
        fitted = self.__sklearn_is_fitted__()
        points = validated(self, X, reset=not fitted)
        grid = self.grid_ if fitted else Grid(self.shape, self.topology)
        sigmas, rates = self._schedule(grid)
        if not fitted:
            self.weights_ = self._first_weights(grid, points, generator(self.random_state))
            self.grid_, self.n_iter_, self._steps_taken = grid, 0, 0
        steps = self._steps_taken + np.arange(len(points))
        progress = np.minimum(steps / (_ONLINE_STEPS_PER_UNIT * grid.size), 1)
        return points, interpolate(rates, progress), interpolate(sigmas, progress)

    def _first_weights(self, grid: Grid, points: Floats, source: np.random.Generator) -> Floats:
        if not isinstance(self.init, str):
            weights = finite_matrix("init", self.init, points.shape[1])
            if len(weights) != grid.size:
                raise InputError(f"init must have a row for each of the {grid.size} units")
        elif one_of("init", self.init, ("pca", "random")) == "pca":
            weights = principal_plane(grid, points)
        else:
            weights = source.choice(points, grid.size, replace=len(points) < grid.size)
        return weights.astype(np.float64)
