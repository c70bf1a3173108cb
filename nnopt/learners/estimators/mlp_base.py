"""What the MLP classifier and regressor share: settings, training and a view of the net."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from nnopt.errors import InputError, whole_number
from nnopt.learners import defaults
from nnopt.learners.activations import Activation, Identity, Logistic
from nnopt.learners.checks import Floats, one_of
from nnopt.learners.descent import History, conjugate_gradients, train
from nnopt.learners.estimators.validation import RandomStateLike, generator, query
from nnopt.learners.mlp import MLP, Trace
from nnopt.learners.optimizers import Adam, GradientDescent, Optimizer
from nnopt.learners.scaling import Scaling

SOLVERS = ("adam", "sgd", "cg")


def takes_steps(estimator: "BaseMLP") -> bool:
    """Whether `partial_fit` is available: conjugate gradients need all examples at once."""
    return estimator.solver != "cg"


@dataclass(eq=False, repr=False)
class BaseMLP(BaseEstimator):
    """Subclasses say how y becomes the net's targets, and what the output units compute."""

    hidden_layer_sizes: int | Sequence[int] = (100,)
    activation: str | Activation = "relu"
    _: KW_ONLY
    loss: str = "squared_error"
    solver: str = "adam"
    learning_rate_init: float | None = None
    momentum: float = 0.0
    batch_size: int | None = None
    alpha: float | None = None
    max_iter: int = 1000
    tol: float | None = None
    n_iter_no_change: int | None = 10
    standardize: bool = True
    shuffle: bool = True
    warm_start: bool = False
    random_state: RandomStateLike = None

    _adam_defaults = defaults.Settings()

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on X and y from random weights, or with `warm_start` from the present ones.

        Returns:
            The estimator. It gives a `ConvergenceWarning` if `max_iter` ended the training.

        Raises:
            InputError: if the data or a setting is invalid, or training diverges.
        """
        epochs = whole_number("max_iter", self.max_iter, 1)
        fresh = not (self.warm_start and self.__sklearn_is_fitted__())
        inputs, targets = self._examples(X, y, fresh)
        if fresh:
            self._begin_at_random(inputs, targets)
            if self.standardize:
                linear = isinstance(self.network_.activations[-1], Identity)
                self._scaling: Scaling | None = Scaling.of(inputs, targets if linear else None)
                self._scaling.fold(self.network_)
                # Logistic units start on a plateau, which an early stop would take for the end.
                slow = any(isinstance(each, Logistic) for each in self.network_.activations[:-1])
                small = defaults.PATIENT if slow else self._small_table(targets)
                self._choose_defaults(len(inputs), small)
        early_stop = self._early_stopping_epochs(inputs, targets) if fresh else None
        left = epochs - len(self.loss_curve_) if fresh else epochs
        history = self._train(inputs, targets, early_stop or left)
        if early_stop:
            self.converged_ = True
        elif not history.converged and len(history.losses) == left:
            message = f"The loss had not settled after max_iter={epochs} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @available_if(takes_steps)
    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train for one epoch on X and y from the present weights. Returns and raises as `fit`."""
        fresh = not self.__sklearn_is_fitted__()
        inputs, targets = self._examples(X, y, fresh)
        if fresh:
            self._begin_at_random(inputs, targets)
        self._train(inputs, targets, 1)
        return self

    def set_weights(
        self, weights: Sequence[ArrayLike], biases: Sequence[ArrayLike] | None = None
    ) -> Self:
        """Take these weights as if `fit` had found them, and return the estimator.

        Args:
            weights: a matrix per layer, with a row per source unit. They set the layers' sizes.
            biases: a vector per layer; zero by default.

        Raises:
            InputError: if the shapes do not fit together, or a number is not finite.
        """
        units = MLP(weights, biases).sizes[-1]
        network = MLP(weights, biases, self.activation, self._output_activation(units))
        self._adopt_output_size(units)
        if network.sizes[0] != getattr(self, "n_features_in_", None):
            self.__dict__.pop("feature_names_in_", None)
        self.n_features_in_ = network.sizes[0]
        self._begin(network, generator(self.random_state))
        return self

    @property
    def coefs_(self) -> tuple[Floats, ...]:
        """Each layer's weights, a row per source unit. Writing into them changes the net."""
        return tuple(self.network_.weights)

    @coefs_.setter
    def coefs_(self, weights: Sequence[ArrayLike]) -> None:
        self.set_weights(weights, getattr(self, "intercepts_", None))

    @property
    def intercepts_(self) -> tuple[Floats, ...]:
        """Each layer's biases. Writing into them changes the net."""
        return tuple(self.network_.biases)

    @intercepts_.setter
    def intercepts_(self, biases: Sequence[ArrayLike]) -> None:
        check_is_fitted(self)
        self.set_weights(self.coefs_, biases)

    def trace(self, X: ArrayLike, y: ArrayLike) -> Trace:
        """Return the net inputs, values, deltas and gradients for X and y. No weight changes."""
        check_is_fitted(self)
        inputs, targets = self._examples(X, y, fresh=False)
        return self.network_.trace(inputs, targets, self.loss)

    def jacobian(self, X: ArrayLike) -> Floats:
        """Return the outputs' derivatives at each row of X, shape (samples, outputs, features)."""
        inputs = query(self, X)
        return self.network_.jacobian(inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _examples(self, X: ArrayLike, y: ArrayLike, fresh: bool) -> tuple[Floats, Floats]:
        """Return the checked inputs and a row of targets for each. `fresh` starts a new fit."""
        raise NotImplementedError

    def _output_activation(self, units: int) -> str | Activation:
        """The activation of an output layer of this size."""
        raise NotImplementedError

    def _adopt_output_size(self, units: int) -> None:
        """Called by `set_weights`, so that a subclass can check the output layer's size."""

    def _small_table(self, targets: Floats) -> defaults.SmallTable:
        """How to train on these targets if the table is small."""
        raise NotImplementedError

    def _choose_defaults(self, rows: int, small: defaults.SmallTable) -> None:
        self._adam_defaults = defaults.for_adam(rows, self._batch(rows), small)

    def _early_stopping_epochs(self, inputs: Floats, targets: Floats) -> int | None:
        """The epochs after which a new net would overfit. If none, it may now be partly trained."""
        return None

    def _outputs(self, X: ArrayLike) -> Floats:
        inputs = query(self, X)
        return self.network_.predict(inputs)

    def _begin_at_random(self, inputs: Floats, targets: Floats) -> None:
        sizes = (inputs.shape[1], *np.ravel(self.hidden_layer_sizes).tolist(), targets.shape[1])
        source, output = generator(self.random_state), self._output_activation(sizes[-1])
        self._begin(MLP.random(sizes, self.activation, output, source, inputs.dtype), source)

    def _begin(self, network: MLP, source: np.random.Generator) -> None:
        self.network_ = network
        self.loss_curve_: list[float] = []
        self._generator = source
        self._scaling, self._adam_defaults = None, defaults.Settings()
        self._optimizer_settings: tuple[object, ...] = ()

    def _batch(self, rows: int) -> int:
        if self.batch_size is None:
            return defaults.even_batch(rows)
        return whole_number("batch_size", self.batch_size, 1)

    def _setting(self, name: str) -> float:
        """The user's value of a setting, or else the default for this solver and data."""
        chosen = self._adam_defaults if self.solver == "adam" else defaults.Settings()
        return getattr(chosen if getattr(self, name) is None else self, name)

    def _train(self, inputs: Floats, targets: Floats, epochs: int) -> History:
        """Train the net, on standardised data if there is a scaling, and record the losses."""
        by_steps = one_of("solver", self.solver, SOLVERS) != "cg"
        descend: Callable[..., History] = self._train_by_steps if by_steps else self._train_by_cg
        if self._scaling is None:
            history, unit = descend(inputs, targets, epochs), 1.0
        else:
            if targets.shape[1] != self.network_.sizes[-1]:
                raise InputError(f"y must have {self.network_.sizes[-1]} columns, as before")
            self._scaling.unfold(self.network_)
            try:
                history = descend(*self._scaling.standardize(inputs, targets), epochs)
            finally:
                self._scaling.fold(self.network_)
            unit = self._scaling.target_spread**2
        self.loss_curve_ += [loss * unit for loss in history.losses]
        self.loss_, self.n_iter_ = self.loss_curve_[-1], len(self.loss_curve_)
        self.converged_ = history.converged
        return history

    def _train_by_cg(self, inputs: Floats, targets: Floats, iterations: int) -> History:
        return conjugate_gradients(
            self.network_,
            inputs,
            targets,
            loss=self.loss,
            iterations=iterations,
            alpha=self._setting("alpha"),
            tolerance=self._setting("tol"),
        )

    def _train_by_steps(self, inputs: Floats, targets: Floats, epochs: int) -> History:
        settings = (self.solver, self.learning_rate_init, self.momentum)
        if settings != self._optimizer_settings:  # Otherwise its running means carry over.
            self._optimizer, self._optimizer_settings = self._new_optimizer(), settings
        patience = self.n_iter_no_change
        return train(
            self.network_,
            inputs,
            targets,
            loss=self.loss,
            optimizer=self._optimizer,
            epochs=epochs,
            batch_size=self._batch(len(inputs)),
            alpha=self._setting("alpha"),
            shuffle=self.shuffle,
            tolerance=self._setting("tol"),
            patience=None if patience is None else whole_number("n_iter_no_change", patience, 1),
            seed=self._generator,
        )

    def _new_optimizer(self) -> Optimizer:
        rate = self._setting("learning_rate_init")
        return Adam(rate) if self.solver == "adam" else GradientDescent(rate, self.momentum)
