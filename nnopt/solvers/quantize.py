"""The narrowest lane type that holds every field of a net, and the net in that type."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.networks.asynchronous import Rows
from nnopt.networks.weights import Floats

_SAMPLE = 4096
_STEPS_PER_SMALL_WEIGHT = 4  # the coarsest rounding that is accepted


class LaneNet(NamedTuple):
    weights: Rows
    bias: NDArray[Any]
    unit: float  # the energy of one step of the lane type


def quantize(weights: sparse.csr_array, bias: Floats, coarsest: float = np.inf) -> LaneNet:
    """Exact small integers if possible, else rounded to steps of at most `coarsest`, else floats.

    A weight may wrap around in its lane. The field cannot, since its extremes fit, and so the
    wrapped sum is the true one.
    """
    extremes = np.abs(bias + weights.sum(axis=1) / 2) + abs(weights).sum(axis=1) / 2
    largest = extremes.max() or 1.0
    values = weights.data, bias
    sample = np.abs(np.concatenate([part[:: len(part) // _SAMPLE + 1] for part in values]))
    sample = sample[sample > 0] if sample.any() else np.ones(1)
    exact = _common_unit(sample, values, largest)
    coarsest = min(coarsest, np.quantile(sample, 0.1) / _STEPS_PER_SMALL_WEIGHT)
    rounding = np.diff(weights.indptr).max() // 2 + 1  # half a step for each term of a field
    for dtype in np.int8, np.int16, np.int32:
        room = np.iinfo(dtype).max
        if exact and round(largest / exact) <= room:
            unit = exact
        elif dtype != np.int8 and largest <= coarsest * (room - rounding):
            unit = largest / (room - rounding)
        else:
            continue
        data, steps = (np.rint(part / unit).astype(np.int64).astype(dtype) for part in values)
        return LaneNet(Rows.of(weights)._replace(values=data), steps, unit)
    return LaneNet(Rows.of(weights), bias, 1.0)


def _common_unit(sample: Floats, values: tuple[Floats, ...], largest: float) -> float | None:
    """A number of which all values are whole multiples, guessed from a sample and then checked."""
    guesses = [sample.min(), sample.min() / 2]
    if sample.max() < 2**53 and sample.min() >= 1:
        guesses += [float(np.gcd.reduce(sample.astype(np.int64))), 1.0]
    for unit in guesses:
        steps = (part / unit for part in (sample, *values))
        if largest < unit * 2**31 and all((abs(s - np.rint(s)) < 1e-9).all() for s in steps):
            return unit
    return None
