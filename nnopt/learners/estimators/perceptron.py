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

    If `max_iter` epochs do not separate the classes, it warns, sets `converged_` to False and
    keeps the best averaged weights it can find; only that search uses `random_state`.

    Attributes
    ----------
    coef_, intercept_ : one row and one bias for two classes, else one for each class.
    n_updates_, n_iter_, converged_ : the rule's updates and epochs, and whether it ended.
    n_errors_ : the training examples that the kept weights get wrong.
    """

    def __init__(self, *, max_iter: int = 1000, random_state: RandomStateLike = 0) -> None:
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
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
        """`w . (x, 1)`: positive for the second of two classes, else a column for each class."""
        scores = query(self, X) @ np.transpose(self.coef_) + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> Labels:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]
