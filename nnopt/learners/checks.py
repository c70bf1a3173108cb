"""Checks on what callers hand to the learners."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError

Floats = NDArray[np.floating[Any]]
Seed = int | np.random.Generator | None

MAX_TRACE_NUMBERS = 50_000_000  # examples times weights, which then take 400 MB


def floats(name: str, values: ArrayLike) -> Floats:
    """Return `values` as float64, unless they are float32 already. `name` is for the error."""
    try:
        array = np.asarray(values)
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None


def float_matrix(name: str, values: ArrayLike, columns: int | None = None) -> Floats:
    """Return `values` as a 2-D float array, which must have `columns` columns if that is given."""
    array = floats(name, values)
    if array.ndim != 2 or columns not in (None, array.shape[1]):
        raise InputError(
            f"{name} must have shape (rows, {columns or 'columns'}), not {array.shape}"
        )
    return array


def finite_matrix(name: str, values: ArrayLike, columns: int | None = None) -> Floats:
    """Like `float_matrix`, but also refuse an empty array, NaN and infinity."""
    array = float_matrix(name, values, columns)
    if not array.size:
        raise InputError(f"{name} must not be empty")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must not hold NaN or infinity")
    return array


def check_trace_size(numbers: int) -> None:
    """Refuse a trace that would keep too many weights."""
    if numbers > MAX_TRACE_NUMBERS:
        raise InputError(
            f"a trace keeps at most {MAX_TRACE_NUMBERS:,} weights, not {numbers:,}; "
            "give it fewer examples"
        )


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value`, or refuse it by `name` and list the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; not {value!r}")
    return value


def non_negative(name: str, value: object, below: float = math.inf) -> float:
    """Return `value` as a float in [0, below), or refuse it by `name`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < below:
        raise InputError(f"{name} must be a number in [0, {below:g}), not {value!r}")
    return float(value)
