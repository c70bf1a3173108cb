"""scikit-learn's checks of data, with its refusals raised as `InputError`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnopt.errors import InputError
from nnopt.learners.checks import Floats

RandomStateLike = int | np.random.RandomState | np.random.Generator | None
Labels = NDArray[Any]


@contextlib.contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def validated(estimator: BaseEstimator, *data: ArrayLike, **options: Any) -> Any:
    """Return X as finite floats, or the pair (X, y) if y is given."""
    with _as_input_error():
        return validate_data(estimator, *data, dtype=[np.float64, np.float32], **options)


def query(estimator: BaseEstimator, X: ArrayLike) -> Floats:
    """Return X as floats, after checking that the estimator was fitted to the same features."""
    check_is_fitted(estimator)
    return validated(estimator, X, reset=False)


def labelled(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, reset: bool = True
) -> tuple[Floats, Labels]:
    """Return X as floats and y as class labels. With `reset`, the estimator notes X's features."""
    inputs, labels = validated(estimator, X, y, reset=reset)
    with _as_input_error():
        check_classification_targets(labels)
    return inputs, labels


def stated_classes(known: Labels | None, classes: ArrayLike | None) -> Labels:
    """Return the classes for `partial_fit`: a first call lists them, and they then stay."""
    if known is None:
        if classes is None:
            raise InputError("the first call must list all classes, as in classes=[0, 1]")
        return np.unique(np.asarray(classes))
    if classes is not None and not np.array_equal(np.unique(classes), known):
        raise InputError(f"classes must stay {known.tolist()}")
    return known


def class_matches(labels: Labels, classes: Labels) -> NDArray[np.bool_]:
    """Return whether each label (row) is each class (column), or refuse one that is none."""
    if len(classes) < 2:
        raise InputError("there is only one class, so there is nothing to tell apart")
    matches = labels[:, None] == classes
    if unknown := labels[~matches.any(axis=1)].tolist():
        raise InputError(f"y holds {unknown[0]!r}, which is not in {classes.tolist()}")
    return matches


def generator(random_state: RandomStateLike) -> np.random.Generator:
    """Return a NumPy generator for any value that scikit-learn accepts as `random_state`."""
    if isinstance(random_state, np.random.Generator):
        return random_state
    with _as_input_error():
        return np.random.default_rng(check_random_state(random_state).randint(2**31))
