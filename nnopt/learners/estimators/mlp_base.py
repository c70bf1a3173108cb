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
from nnopt.learners.activations import Activation, Identity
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
    learning_rate_init: float = 0.003
    momentum: float = 0.0
    batch_size: int = 200
    alpha: float = 0.0
    max_iter: int = 1000
    tol: float = 1e-4
    n_iter_no_change: int | None = 10
    standardize: bool = True
    shuffle: bool = True
    warm_start: bool = False
    random_state: RandomStateLike = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from random weights, or with `warm_start` from the present ones."""
        epochs = whole_number("max_iter", self.max_iter, 1)
        fresh = not (self.warm_start and self.__sklearn_is_fitted__())
        inputs, targets = self._examples(X, y, fresh)
        if fresh:
            self._begin_at_random(inputs, targets)
            if self.standardize:
                linear = isinstance(self.network_.activations[-1], Identity)
                self._scaling: Scaling | None = Scaling.of(inputs, targets if linear else None)
                self._scaling.fold(self.network_)
        enough = self._enough_epochs(inputs, targets) if fresh else None
        history = self._train(inputs, targets, enough or epochs)
        if enough:
            self.converged_ = True
        elif not history.converged and len(history.losses) == epochs:
            message = f"The loss had not settled after max_iter={epochs} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @available_if(takes_steps)
    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train for one epoch on these examples, from the present weights."""
        fresh = not self.__sklearn_is_fitted__()
        inputs, targets = self._examples(X, y, fresh)
        if fresh:
            self._begin_at_random(inputs, targets)
        self._train(inputs, targets, 1)
        return self

    def set_weights(
        self, weights: Sequence[ArrayLike], biases: Sequence[ArrayLike] | None = None
    ) -> Self:
        """Take these weights, a matrix per layer with a row per source unit, as if by `fit`.

        They decide the sizes of the layers. `partial_fit` goes on from them.
        """
        units = MLP(weights, biases).sizes[-1]
        network = MLP(weights, biases, self.activation, self._output(units))
        self._expect_outputs(units)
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
        """The net inputs, values, deltas and gradients for these examples. No weight changes."""
        check_is_fitted(self)
        inputs, targets = self._examples(X, y, fresh=False)
        return self.network_.trace(inputs, targets, self.loss)

    def jacobian(self, X: ArrayLike) -> Floats:
        """The derivatives of the output units by the inputs, shape (samples, outputs, features)."""
        inputs = query(self, X)
        return self.network_.jacobian(inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _examples(self, X: ArrayLike, y: ArrayLike, fresh: bool) -> tuple[Floats, Floats]:
        """The checked inputs, and a row of targets for each."""
        raise NotImplementedError

    def _output(self, units: int) -> str | Activation:
        raise NotImplementedError

    def _expect_outputs(self, units: int) -> None:
        """Hear that the user has set weights with this many output units."""

    def _enough_epochs(self, inputs: Floats, targets: Floats) -> int | None:
        """The epochs after which a new net would overfit, if that is known."""
        return None

    def _outputs(self, X: ArrayLike) -> Floats:
        inputs = query(self, X)
        return self.network_.predict(inputs)

    def _begin_at_random(self, inputs: Floats, targets: Floats) -> None:
        sizes = (inputs.shape[1], *np.ravel(self.hidden_layer_sizes).tolist(), targets.shape[1])
        source, output = generator(self.random_state), self._output(sizes[-1])
        self._begin(MLP.random(sizes, self.activation, output, source, inputs.dtype), source)

    def _begin(self, network: MLP, source: np.random.Generator) -> None:
        self.network_ = network
        self.loss_curve_: list[float] = []
        self._generator = source
        self._scaling = None
        self._optimizer_settings: tuple[object, ...] = ()

    def _train(self, inputs: Floats, targets: Floats, epochs: int) -> History:
        by_steps = one_of("solver", self.solver, SOLVERS) != "cg"
        descend: Callable[..., History] = self._take_steps if by_steps else self._search_lines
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

    def _search_lines(self, inputs: Floats, targets: Floats, iterations: int) -> History:
        return conjugate_gradients(
            self.network_,
            inputs,
            targets,
            loss=self.loss,
            iterations=iterations,
            alpha=self.alpha,
            tolerance=self.tol,
        )

    def _take_steps(self, inputs: Floats, targets: Floats, epochs: int) -> History:
        settings = (self.solver, self.learning_rate_init, self.momentum)
        if settings != self._optimizer_settings:  # else its running means carry over
            self._optimizer, self._optimizer_settings = self._new_optimizer(), settings
        return self._descend(self._optimizer, self.network_, inputs, targets, epochs)

    def _new_optimizer(self) -> Optimizer:
        rate = self.learning_rate_init
        return Adam(rate) if self.solver == "adam" else GradientDescent(rate, self.momentum)

    def _descend(
        self, optimizer: Optimizer, net: MLP, inputs: Floats, targets: Floats, epochs: int
    ) -> History:
        patience = self.n_iter_no_change
        return train(
            net,
            inputs,
            targets,
            loss=self.loss,
            optimizer=optimizer,
            epochs=epochs,
            batch_size=self.batch_size,
            alpha=self.alpha,
            shuffle=self.shuffle,
            tolerance=self.tol,
            patience=None if patience is None else whole_number("n_iter_no_change", patience, 1),
            seed=self._generator,
        )
