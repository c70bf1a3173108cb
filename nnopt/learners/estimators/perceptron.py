"""The perceptron as a scikit-learn classifier."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from nnopt.errors import InputError, whole_number
from nnopt.learners.checks import Floats
from nnopt.learners.estimators.validation import Labels, RandomStateLike, generator, labelled, query
from nnopt.learners.perceptron import train_perceptron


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
