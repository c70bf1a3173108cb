"""Converting a net to the narrowest number type that holds all its fields.

A narrower type puts more replicas in each vector register.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import kernel

_SAMPLE_SIZE = 4099  # values, from which a common unit and a small weight are estimated
_SMALL_WEIGHT_QUANTILE = 0.1  # of the sizes of the weights and biases that are not zero
_STEPS_PER_SMALL_WEIGHT = 4  # at least, so that rounding keeps small weights apart
_INTEGERS = np.int8, np.int16, np.int32


class LaneNet(NamedTuple):
    """A net's weights and biases as multiples of `unit`."""

    weights: Rows
    bias: NDArray[Any]
    unit: float  # the energy for which the number 1 stands


def quantize(
    weights: Rows, bias: Floats, coarsest: float = np.inf, narrowest: type = np.int8
) -> LaneNet:
    """Return the net in the narrowest integer type, from `narrowest` up, that suits it.

    A type suits if the values are whole multiples of some unit and every field fits. From 16 bits
    up it also suits if rounding to steps of at most `coarsest` makes them fit. If none does, the
    floats are kept.

    A single weight may overflow its type. Every field fits, so a sum that wraps around is still
    exact.
    """
    largest = _largest_field(weights, bias) or 1.0
    parts = weights.values, bias
    sample = np.abs(np.concatenate([_even_sample(part) for part in parts]))
    sample = sample[sample > 0] if sample.any() else np.ones(1)
    exact = _common_unit(sample, parts, largest)
    small_weight = np.quantile(sample, _SMALL_WEIGHT_QUANTILE)
    coarsest = min(coarsest, small_weight / _STEPS_PER_SMALL_WEIGHT)
    # Rounding can add half a step to a field for each of its terms.
    rounding = int(np.diff(weights.starts).max()) // 2 + 1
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


def _even_sample(values: Floats) -> Floats:
    return values[np.linspace(0, len(values), min(len(values), _SAMPLE_SIZE), False).astype(int)]


def _common_unit(sample: Floats, parts: tuple[Floats, ...], largest: float) -> float | None:
    """Return a number of which all values are whole multiples, or None.

    It is guessed from the sample, and then checked on all values.
    """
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
    """Return the largest size that any neuron's field can have, in any state."""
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
    """Whether all values are whole multiples of `unit`, up to rounding error."""
    for index in range(len(values)):
        steps = values[index] / unit
        if abs(steps - np.rint(steps)) > 1e-12 * abs(steps):
            return False
    return True


@kernel
def _round(values: Floats, unit: float, steps: NDArray[Any]) -> None:
    """Write each value, as the nearest whole number of units, to `steps`."""
    for index in range(len(values)):
        steps[index] = np.int64(np.rint(values[index] / unit))
