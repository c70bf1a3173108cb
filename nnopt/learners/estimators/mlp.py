"""The multi-layer perceptron as a scikit-learn classifier and regressor."""

import copy
import functools
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from nnopt.errors import InputError
from nnopt.learners.activations import Activation
from nnopt.learners.checks import Floats, floats
from nnopt.learners.estimators.mlp_base import BaseMLP, takes_steps
from nnopt.learners.estimators.validation import Labels, labelled, validated
from nnopt.learners.overfitting import epochs_before_overfitting, may_overfit


@dataclass(eq=False, repr=False)
class MLPClassifier(ClassifierMixin, BaseMLP):
    """A multi-layer perceptron with one logistic output for two classes, else a softmax.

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
        if not self.__sklearn_is_fitted__():
            if classes is None:
                raise InputError("the first call of partial_fit must list all classes")
            self.classes_ = np.unique(np.asarray(classes))
            inputs, labels = labelled(self, X, y)
            self._begin_at_random(inputs, self._targets(labels))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes must stay {self.classes_.tolist()}")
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
        if len(self.classes_) < 2:
            raise InputError("there is only one class, so there is nothing to tell apart")
        matches = labels[:, None] == self.classes_
        unknown = labels[~matches.any(axis=1)].tolist()
        if unknown:
            raise InputError(f"y holds {unknown[0]!r}, which is not in {self.classes_.tolist()}")
        return (matches[:, 1:] if len(self.classes_) == 2 else matches).astype(np.float32)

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
        guard_overfitting: on small data, first train a copy on four fifths of the rows. If its
            error on the rest turns upwards, `fit`, which uses every row, ends at that epoch.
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

    def _early_stopping_epochs(self, inputs: Floats, targets: Floats) -> int | None:
        patience = self.n_iter_no_change
        may_stop = isinstance(patience, Integral) and patience < self.max_iter
        wanted = self.guard_overfitting and may_stop and self.solver in ("adam", "sgd")
        if not (wanted and may_overfit(self.network_, len(inputs))):
            return None
        trial = copy.deepcopy(self.network_)
        if self._scaling is not None:
            self._scaling.unfold(trial)
            inputs, targets = self._scaling.standardize(inputs, targets)
        train = functools.partial(self._descend, self._new_optimizer())
        return epochs_before_overfitting(
            trial, inputs, targets, train, self.max_iter, self._generator
        )

    def _output_activation(self, units: int) -> str | Activation:
        return self.output_activation
