"""Thermal noise, read from a shuffled table.

Metropolis' rule accepts a rise in energy with probability exp(-rise / T). That is the same as
accepting it if it is at most T times an exponential random number. Those numbers are stored in a
table, so one vector load at a random offset gives one for every lane.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import inline, kernel

_OFFSET_BITS = 12  # few enough for the table to stay in the cache
NOISE_SIZE = 2**_OFFSET_BITS + 64  # so that 64 numbers can be read from the last offset

Noise = Callable[[np.random.Generator], Floats]


@functools.cache
def _quantiles() -> Floats:
    """Evenly spaced quantiles of the exponential distribution: more even than a random sample."""
    return -np.log((np.arange(NOISE_SIZE) + 0.5) / NOISE_SIZE)


def exponential_noise(generator: np.random.Generator) -> Floats:
    """Return a table for Metropolis' rule."""
    return generator.permutation(_quantiles())


def logistic_noise(generator: np.random.Generator) -> Floats:
    """Return a table for Gibbs' rule, which accepts with probability 1 / (1 + exp(rise / T))."""
    return np.log(np.expm1(exponential_noise(generator)))


class Thresholds:
    """The noise times a temperature, in a lane type whose 1 stands for the energy `unit`."""

    def __init__(self, dtype: np.dtype[Any], unit: float, noise: Floats) -> None:
        self._noise, self._unit = noise, unit
        self._table = np.empty(NOISE_SIZE, dtype)
        self._ceiling = float(np.iinfo(dtype).max) if dtype.kind == "i" else np.inf

    def at(self, temperature: float) -> NDArray[Any]:
        """Return the largest rises that are accepted. The next call overwrites the array."""
        _scale(self._noise, temperature / self._unit, self._ceiling, self._table)
        return self._table


@kernel
def _scale(noise: Floats, temperature: float, ceiling: float, table: NDArray[Any]) -> None:
    """Write `noise * temperature` to `table`; if `ceiling` is finite, floored and clipped to it."""
    for index in range(len(noise)):
        threshold = max(min(noise[index] * temperature, ceiling), -ceiling - 1)
        table[index] = np.floor(threshold) if ceiling < np.inf else threshold


@inline
def next_seed(seed: np.uint64) -> np.uint64:
    """Return the next state of Knuth's linear congruential generator.

    It costs one multiplication and one addition. Its high bits are good, but its lowest are not.
    """
    return seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inline
def noise_offset(seed: np.uint64) -> np.uint64:
    """Return a random offset into the table, from the seed's highest bits."""
    return seed >> np.uint64(64 - _OFFSET_BITS)
