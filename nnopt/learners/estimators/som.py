"""The self-organising map as a scikit-learn clusterer and transformer, and as a classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.metaestimators import available_if

from nnopt.errors import whole_number
from nnopt.learners import som, som_steps
from nnopt.learners.checks import Floats
from nnopt.learners.estimators.som_base import BaseMap, is_online
from nnopt.learners.estimators.validation import (
    Labels,
    labelled,
    validated,
)
from nnopt.runtime.arrays import Integers

_NO_UNITS = np.empty(0, np.int64)


@dataclass(eq=False, repr=False)
class SelfOrganizingMap(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseMap):
    """Kohonen's map. `transform` projects samples onto the grid, and `predict` clusters them.

    Args:
        shape: (rows, columns), or the number of units of a line or a ring.
        topology: "rectangular", "hexagonal", "line" or "ring".
        algorithm: "online" moves the units after each sample, "batch" after each epoch.
        max_iter: the epochs; by default enough for the map's size. 0 keeps the weights of `init`.
        sigma, final_sigma: the neighbourhood's first and last width, in grid steps. The first is a
            quarter of the longer side by default. A narrower end fits closer, but folds more.
        learning_rate, final_learning_rate: the first and last rate of online training.
        init: "pca", "random" (samples), or an array with a row per unit.
        random_state: as in scikit-learn.
        n_clusters: merge the units into this many clusters; by default each is its own.

    Attributes:
        weights_: the units' pattern vectors, shape (units, features).
        grid_: the `Grid`, whose `positions` are the units' places in the plane.
        unit_labels_, labels_: the cluster of each unit, and of each training sample.
    """

    _: KW_ONLY
    n_clusters: int | None = None

    _used_units = _NO_UNITS  # those that have won a sample
    _n_features_out = property(lambda self: self.grid_.positions.shape[1])

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train the map on the rows of X, and return the estimator. y is ignored.

        Raises:
            InputError: if the data or a setting is invalid.
        """
        points = validated(self, X)
        self._check_clusters()
        self._organize(points)
        self._used_units = _NO_UNITS
        return self._label(points)

    @available_if(is_online)
    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Show each row of X once, in order, and return the estimator. Raises as `fit`.

        A new map starts from `init`. Its rate and width fall to their final values over 200
        samples for each unit, however the calls divide them. After `fit` they are final.
        """
        self._check_clusters()
        points, rates, sigmas = self._coming_steps(X)
        self.weights_ = self.weights_.astype(np.float64)  # A copy: the caller may hold the old.
        for _ in som_steps.steps(self.grid_, self.weights_, points, rates, sigmas):
            self._steps_taken += 1
        self.n_iter_ += 1
        return self._label(points)

    def _check_clusters(self) -> None:
        if self.n_clusters is not None:
            whole_number("n_clusters", self.n_clusters, 1)

    def _label(self, points: Floats) -> Self:
        winner = som.winners(self.weights_, points)[0]
        if self.n_clusters is None:
            self.unit_labels_ = np.arange(self.grid_.size)
        else:
            self._used_units = np.union1d(self._used_units, winner)
            self.unit_labels_ = som.cluster_units(self.weights_, self._used_units, self.n_clusters)
        self.labels_ = self.unit_labels_[winner]
        return self

    def predict(self, X: ArrayLike) -> Integers:
        """Return the cluster of the winner of each row of X."""
        winner = self.winner(X)
        return self.unit_labels_[winner]

    def transform(self, X: ArrayLike) -> Floats:
        """Return the grid position of the winner of each row of X, shape (samples, 2)."""
        winner = self.winner(X)
        return self.grid_.positions[winner]


class SOMClassifier(ClassifierMixin, BaseMap):
    """A self-organising map whose units take the commonest class of the samples they win.

    It has the settings of `SelfOrganizingMap`, except `n_clusters`. A unit that wins no sample
    takes the class of the nearest unit that does. `unit_labels_` holds each unit's class.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the map on the rows of X, label its units by y, and return the estimator.

        Raises:
            InputError: if the data or a setting is invalid.
        """
        points, labels = labelled(self, X, y)
        self._organize(points)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        winner = som.winners(self.weights_, points)[0]
        self.unit_labels_ = self.classes_[som.classify_units(self.weights_, winner, numbers)]
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return the class of the winner of each row of X."""
        winner = self.winner(X)
        return self.unit_labels_[winner]
