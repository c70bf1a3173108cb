"""The perceptron as a scikit-learn classifier."""

import copy
import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from nnopt.errors import InputError, whole_number
from nnopt.learners.checks import Floats, finite_matrix, floats
from nnopt.learners.estimators.validation import (
    Labels,
    RandomStateLike,
    class_matches,
    generator,
    labelled,
    query,
    stated_classes,
)
from nnopt.learners.perceptron import (
    PerceptronTrace,
    show_examples,
    trace_examples,
    train_perceptron,
)


class Perceptron(ClassifierMixin, BaseEstimator):
    """Rosenblatt's rule: from zero weights, add each example that is not on its own side.

    If the classes are not separated in time, `fit` warns and keeps the best weights of an averaged
    perceptron.

    Args:
        max_iter: the most epochs.
        random_state: used only by the averaged perceptron.

    Attributes:
        coef_, intercept_: one row and one bias for two classes, else one for each class.
        n_updates_, n_iter_, converged_: the rule's updates and epochs, and whether it ended.
        n_errors_: the training examples that the kept weights get wrong.
    """

    def __init__(self, *, max_iter: int = 1000, random_state: RandomStateLike = 0) -> None:
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the labels y of the rows of X, and return the estimator.

        Raises:
            InputError: if the data is malformed, or y holds only one class.
        """
        epochs = whole_number("max_iter", self.max_iter, 1)
        inputs, labels = labelled(self, X, y)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise InputError("y holds only one class, so there is nothing to separate")
        fit = train_perceptron(inputs, numbers, epochs=epochs, seed=generator(self.random_state))
        self.classes_, self.coef_, self.intercept_ = classes, fit.weights.T, fit.biases
        self.n_updates_, self.n_iter_ = fit.updates, fit.epochs
        self.converged_, self.n_errors_ = fit.converged, fit.errors
        if not fit.converged:
            cause = "the classes may not be linearly separable" if fit.errors else "it needs more"
            warnings.warn(
                f"The perceptron did not converge in {epochs} epochs: {cause}. "
                f"The best weights found get {fit.errors} of {len(inputs)} examples wrong.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Show each row of X once, in order, from the present weights or from zero.

        Args:
            X, y: the examples and their labels.
            classes: all labels. A first call needs them, unless its y holds two or more.

        Returns:
            The estimator. `converged_` and `n_errors_` now speak of these examples alone.

        Raises:
            InputError: if the data is malformed, or does not fit the classes or the weights.
        """
        rows, inputs, numbers = self._start(X, y, classes)
        updates = show_examples(rows, inputs, numbers)
        self.coef_, self.intercept_ = rows[:, :-1], rows[:, -1]
        self.n_updates_, self.n_iter_ = self.n_updates_ + updates, self.n_iter_ + 1
        self.converged_ = not updates
        self.n_errors_ = int(np.count_nonzero(self.predict(X) != self.classes_[numbers]))
        return self

    def trace(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None
    ) -> PerceptronTrace:
        """Return each step that `partial_fit` would take, or raise as it does. Nothing changes."""
        return trace_examples(*copy.copy(self)._start(X, y, classes))

    def set_weights(
        self, weights: ArrayLike, biases: ArrayLike = 0.0, classes: ArrayLike | None = None
    ) -> Self:
        """Take these weights as if `fit` had found them, and return the estimator.

        Args:
            weights: one vector for two classes, or else a row for each class.
            biases: a number, or one for each row.
            classes: the labels, in ascending order. By default the present ones, or 0, 1, ...

        Raises:
            InputError: if the shapes do not fit together, or a number is not finite.
        """
        coef = finite_matrix("weights", np.atleast_2d(floats("weights", weights))).astype(float)
        intercept = finite_matrix("biases", floats("biases", biases).reshape(1, -1))[0]
        count = max(2, len(coef))
        names = np.asarray(getattr(self, "classes_", range(count)) if classes is None else classes)
        if len(coef) == 2 or len(intercept) not in (1, len(coef)) or names.shape != (count,):
            raise InputError("two classes share one row of weights and a bias; more have one each")
        if not np.array_equal(names, np.unique(names)):
            raise InputError(f"classes must be distinct and ascending, not {names.tolist()}")
        if coef.shape[1] != getattr(self, "n_features_in_", None):
            self.__dict__.pop("feature_names_in_", None)
        self.classes_, self.n_features_in_ = names, coef.shape[1]
        self.coef_, self.intercept_ = coef, intercept + np.zeros(len(coef))
        self.n_updates_ = self.n_iter_ = 0
        for stale in "converged_", "n_errors_":
            self.__dict__.pop(stale, None)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _start(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None
    ) -> tuple[Floats, Floats, NDArray[np.int64]]:
        """The present weights with their biases, the checked inputs, and their class numbers."""
        fitted = self.__sklearn_is_fitted__()
        inputs, labels = labelled(self, X, y, reset=not fitted)
        if not fitted and classes is None and len(np.unique(labels)) > 1:
            classes = labels
        names = stated_classes(self.classes_ if fitted else None, classes)
        numbers = class_matches(labels, names).argmax(axis=1)
        if not fitted:
            scores = 1 if len(names) == 2 else len(names)
            self.set_weights(np.zeros((scores, inputs.shape[1])), classes=names)
        return np.column_stack([self.coef_, self.intercept_]).astype(float), inputs, numbers

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the scores `w.x + b` of the rows of X.

        Two classes share one score, which is positive for the second. More classes have a column
        each.
        """
        scores = query(self, X) @ np.transpose(self.coef_) + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> Labels:
        """Return the class of each row of X."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]
