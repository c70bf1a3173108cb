"""The self-organising map as a scikit-learn clusterer and transformer, and as a classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from nnopt.errors import InputError, positive_number, whole_number
from nnopt.learners import som
from nnopt.learners.checks import Floats, finite_matrix, one_of
from nnopt.learners.estimators.validation import (
    Labels,
    RandomStateLike,
    generator,
    labelled,
    query,
    validated,
)
from nnopt.learners.grid import Grid, Indices
from nnopt.learners.som_training import principal_plane, train_batch, train_online

# The default number of epochs. Kohonen advises some hundred online steps for each unit, however few
# the samples are.
_ONLINE_STEPS_PER_UNIT = 200
_MIN_ONLINE_EPOCHS = 10
_MAX_ONLINE_EPOCHS = 1000
_BATCH_EPOCHS = 20


@dataclass(eq=False, repr=False)
class BaseMap(BaseEstimator):
    """The settings, the training and the readings that both maps share."""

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

    def winner(self, X: ArrayLike) -> Indices:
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
        final = positive_number("final_sigma", self.final_sigma)
        first = max(grid.rows / 4, grid.columns / 4, final) if self.sigma is None else self.sigma
        sigmas = positive_number("sigma", first), min(final, first)
        rates = (
            positive_number("learning_rate", self.learning_rate),
            positive_number("final_learning_rate", self.final_learning_rate),
        )
        if max(rates) > 1:
            raise InputError("a learning rate above 1 would carry a unit past the sample")
        weights = self._first_weights(grid, points, source)
        if epochs and online:
            weights = train_online(grid, weights, points, epochs, sigmas, rates, source)
        elif epochs:
            weights = train_batch(grid, weights, points, epochs, sigmas)
        self.grid_, self.weights_, self.n_iter_ = grid, weights, epochs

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

    _n_features_out = property(lambda self: self.grid_.positions.shape[1])

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train the map on the rows of X, and return the estimator. y is ignored.

        Raises:
            InputError: if the data or a setting is invalid.
        """
        points = validated(self, X)
        if self.n_clusters is not None:
            whole_number("n_clusters", self.n_clusters, 1)
        self._organize(points)
        winner = som.winners(self.weights_, points)[0]
        if self.n_clusters is None:
            self.unit_labels_ = np.arange(self.grid_.size)
        else:
            self.unit_labels_ = som.cluster_units(self.weights_, winner, self.n_clusters)
        self.labels_ = self.unit_labels_[winner]
        return self

    def predict(self, X: ArrayLike) -> Indices:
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
