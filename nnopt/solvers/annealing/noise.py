"""Thermal noise from a table, which costs one load for all lanes of a neuron."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.weights import Floats
from nnopt.runtime.jit import inline, kernel

_BITS = 12
NOISE_SIZE = 2**_BITS + 64  # the widest vector can be read at the last offset

Noise = Callable[[np.random.Generator], Floats]


@functools.cache
def _quantiles() -> Floats:
    return -np.log((np.arange(NOISE_SIZE) + 0.5) / NOISE_SIZE)


def exponential_noise(generator: np.random.Generator) -> Floats:
    """Metropolis' rule: accept a rise in energy that is at most T times such a number."""
    return generator.permutation(_quantiles())


def logistic_noise(generator: np.random.Generator) -> Floats:
    """The same for Gibbs' rule, under which a fall in energy may be refused too."""
    return np.log(np.expm1(exponential_noise(generator)))


class Thresholds:
    """The noise at some temperature, in steps of a lane type."""

    def __init__(self, dtype: np.dtype[Any], unit: float, noise: Floats) -> None:
        self._noise, self._unit = noise, unit
        self._table = np.empty(NOISE_SIZE, dtype)
        self._ceiling = float(np.iinfo(dtype).max) if dtype.kind == "i" else np.inf

    def at(self, temperature: float) -> NDArray[Any]:
        _scale(self._noise, temperature / self._unit, self._ceiling, self._table)
        return self._table


@kernel
def _scale(noise: Floats, temperature: float, ceiling: float, table: NDArray[Any]) -> None:
    for index in range(len(noise)):
        threshold = max(min(noise[index] * temperature, ceiling), -ceiling - 1)
        table[index] = np.floor(threshold) if ceiling < np.inf else threshold


@inline
def next_seed(seed: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator: its top bits are good, and it takes four cycles."""
    return seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inline
def noise_offset(seed: np.uint64) -> np.uint64:
    return seed >> np.uint64(64 - _BITS)
