"""The narrowest lane type that holds every field of a net, and the net in that type."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.weights import Floats
from nnopt.runtime.jit import kernel

_SAMPLE = 4099
_STEPS_PER_SMALL_WEIGHT = 4  # the coarsest rounding that is accepted
_INTEGERS = np.int8, np.int16, np.int32


class LaneNet(NamedTuple):
    weights: Rows
    bias: NDArray[Any]
    unit: float  # the energy of one step of the lane type


def quantize(
    weights: Rows, bias: Floats, coarsest: float = np.inf, narrowest: type = np.int8
) -> LaneNet:
    """Exact small integers if possible, else rounded to steps of at most `coarsest`, else floats.

    A weight may wrap around in its lane. The field cannot, since its extremes fit, and so the
    wrapped sum is the true one.
    """
    largest = _largest_field(weights, bias) or 1.0
    parts = weights.values, bias
    sample = np.abs(np.concatenate([_spread_sample(part) for part in parts]))
    sample = sample[sample > 0] if sample.any() else np.ones(1)
    exact = _common_unit(sample, parts, largest)
    coarsest = min(coarsest, np.quantile(sample, 0.1) / _STEPS_PER_SMALL_WEIGHT)
    rounding = int(np.diff(weights.starts).max()) // 2 + 1  # half a step for each term of a field
    for dtype in _INTEGERS[_INTEGERS.index(narrowest) :]:
        room = np.iinfo(dtype).max
        if exact and round(largest / exact) <= room:
            unit = exact
        elif dtype != np.int8 and largest <= coarsest * (room - rounding):
            unit = largest / (room - rounding)
        else:
            continue
        values, steps = (_in_steps(part, unit, dtype) for part in parts)
        return LaneNet(weights._replace(values=values), steps, unit)
    return LaneNet(weights, bias, 1.0)


def _spread_sample(values: Floats) -> Floats:
    return values[np.linspace(0, len(values), min(len(values), _SAMPLE), False).astype(int)]


def _common_unit(sample: Floats, parts: tuple[Floats, ...], largest: float) -> float | None:
    """A number of which all values are whole multiples, guessed from a sample and then checked."""
    guesses = [sample.min(), sample.min() / 2]
    if sample.max() < 2**53 and sample.min() >= 1:
        guesses += [float(np.gcd.reduce(sample.astype(np.int64))), 1.0]
    for unit in guesses:
        if largest < unit * 2**31 and all(_are_multiples(part, unit) for part in parts):
            return unit
    return None


def _in_steps(values: Floats, unit: float, dtype: type) -> NDArray[Any]:
    steps: NDArray[Any] = np.empty(len(values), dtype)
    _round(values, unit, steps)
    return steps


@kernel
def _largest_field(weights: Rows, bias: Floats) -> float:
    largest = 0.0
    for neuron in range(len(bias)):
        highest = lowest = bias[neuron]
        for entry in range(weights.starts[neuron], weights.starts[neuron + 1]):
            highest += max(weights.values[entry], 0.0)
            lowest += min(weights.values[entry], 0.0)
        largest = max(largest, highest, -lowest)
    return largest


@kernel
def _are_multiples(values: Floats, unit: float) -> bool:
    for index in range(len(values)):
        steps = values[index] / unit
        if abs(steps - np.rint(steps)) > 1e-12 * abs(steps):
            return False
    return True


@kernel
def _round(values: Floats, unit: float, steps: NDArray[Any]) -> None:
    for index in range(len(values)):
        steps[index] = np.int64(np.rint(values[index] / unit))
