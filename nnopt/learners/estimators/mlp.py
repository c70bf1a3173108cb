"""The multi-layer perceptron as a scikit-learn classifier and regressor."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from nnopt.errors import InputError
from nnopt.learners import defaults
from nnopt.learners.activations import Activation
from nnopt.learners.checks import Floats, floats
from nnopt.learners.estimators.mlp_base import BaseMLP, takes_steps
from nnopt.learners.estimators.validation import (
    Labels,
    class_matches,
    labelled,
    stated_classes,
    validated,
)
from nnopt.learners.overfitting import may_overfit, turn_to_overfitting

_TRIAL_SHARE = 0.8  # of `max_iter`, which leaves some epochs for the rows that were held out


@dataclass(eq=False, repr=False)
class MLPClassifier(ClassifierMixin, BaseMLP):
    """A multi-layer perceptron with one logistic output for two classes, else a softmax.

    Where `learning_rate_init`, `batch_size`, `alpha` or `tol` is None, the size of the table
    decides it. A small one gets longer steps, a weight decay and an earlier stop.

    Args:
        hidden_layer_sizes: the units in each hidden layer; `()` for none.
        activation: "relu", "tanh", "logistic", "identity", "step" or an `Activation`.
        loss: "cross_entropy", or "squared_error", which is half the summed squares.
        solver: "adam", "sgd" (plain descent) or "cg" (conjugate gradients on all examples).
        learning_rate_init: the constant step size.
        momentum: for "sgd", the share of the previous step that is added to each.
        batch_size: the examples that a step averages over; 1 is sequential descent.
        alpha: adds `alpha / 2` times the squared weights to a batch's summed loss.
        max_iter: the most epochs, or line searches for "cg".
        tol, n_iter_no_change: stop after that many epochs that together gain less than `tol`. For
            "cg", stop when no component of the gradient is above `tol`.
        standardize: let `fit` train on centred and scaled data. The scaling is folded into the
            weights, which therefore always apply to the data as given.
        shuffle, warm_start, random_state: as in scikit-learn.

    Attributes:
        network_: the `MLP`; `coefs_` and `intercepts_` are its weights and biases.
        loss_curve_, loss_: the mean loss in each epoch, and in the last.
        n_iter_, converged_: the epochs run, and whether the loss had stopped falling.
    """

    _: KW_ONLY
    loss: str = "cross_entropy"

    @available_if(takes_steps)
    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Train for one epoch on X and y from the present weights, and return the estimator.

        Raises:
            InputError: if the first call does not list all `classes`, or a later one changes them.
        """
        fitted = self.__sklearn_is_fitted__()
        self.classes_: Labels = stated_classes(self.classes_ if fitted else None, classes)
        if not fitted:
            inputs, labels = labelled(self, X, y)
            self._begin_at_random(inputs, self._targets(labels))
        return super().partial_fit(X, y)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probabilities of `classes_` for each row of X, shape (samples, classes)."""
        outputs = self._outputs(X)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def predict(self, X: ArrayLike) -> Labels:
        """Return the likeliest class of each row of X."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _examples(self, X: ArrayLike, y: ArrayLike, fresh: bool) -> tuple[Floats, Floats]:
        inputs, labels = labelled(self, X, y, reset=fresh)
        if fresh:
            self.classes_ = np.unique(labels)
        return inputs, self._targets(labels)

    def _targets(self, labels: Labels) -> Floats:
        matches = class_matches(labels, self.classes_)
        return (matches[:, 1:] if len(self.classes_) == 2 else matches).astype(np.float32)

    def _small_table(self, targets: Floats) -> defaults.SmallTable:
        shares = targets.mean(axis=0)
        return defaults.classifying(float(min(shares.min(), 1 - shares.max())) * len(self.classes_))

    def _output_activation(self, units: int) -> str:
        return "logistic" if units == 1 else "softmax"

    def _adopt_output_size(self, units: int) -> None:
        if units == 2:
            raise InputError("two classes share one output unit, so the last layer cannot have 2")
        if len(getattr(self, "classes_", ())) != max(units, 2):
            self.classes_ = np.arange(max(units, 2))


@dataclass(eq=False, repr=False)
class MLPRegressor(RegressorMixin, BaseMLP):
    """A multi-layer perceptron with an output unit for each column of y.

    It has the settings and attributes of `MLPClassifier`, with these differences.

    Args:
        loss: "squared_error" by default. "cross_entropy" needs a logistic or softmax output.
        tol: with the squared error, this is a share of the variance of y.
        output_activation: that of the output units.
        guard_overfitting: on small data, first train on four fifths of the rows. If the error on
            the rest turns upwards, start again on every row, with a weight decay to suit that
            error; or, if `alpha` is given, end at that epoch. Otherwise go on with every row.
    """

    _: KW_ONLY
    output_activation: str | Activation = "identity"
    guard_overfitting: bool = True

    def predict(self, X: ArrayLike) -> Floats:
        """Return the outputs for each row of X: a vector if y had one column, else a matrix."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _examples(self, X: ArrayLike, y: ArrayLike, fresh: bool) -> tuple[Floats, Floats]:
        inputs, values = validated(self, X, y, reset=fresh, multi_output=True, y_numeric=True)
        return inputs, floats("y", values).reshape(len(inputs), -1)

    def _small_table(self, targets: Floats) -> defaults.SmallTable:
        return defaults.regressing(self.n_features_in_)

    def _early_stopping_epochs(self, inputs: Floats, targets: Floats) -> int | None:
        patience = self.n_iter_no_change
        may_stop = isinstance(patience, Integral) and patience < self.max_iter
        wanted = self.guard_overfitting and may_stop and self.solver in ("adam", "sgd")
        if not (wanted and may_overfit(self.network_, len(inputs))):
            return None
        start, epochs = self.network_.parameters.copy(), int(_TRIAL_SHARE * self.max_iter)
        turn = turn_to_overfitting(
            self.network_, inputs, targets, self._train, epochs, self._generator
        )
        if turn is None:
            return None
        self.network_.parameters[:] = start
        self.loss_curve_, self._optimizer_settings = [], ()
        if self.alpha is not None or self.solver != "adam" or self._scaling is None:
            return turn.epochs
        self._choose_defaults(len(inputs), defaults.noisy(turn.unexplained))
        return None

    def _output_activation(self, units: int) -> str | Activation:
        return self.output_activation
