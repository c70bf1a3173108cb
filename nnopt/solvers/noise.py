"""Thermal noise from a table, which costs one load for all lanes of a neuron."""

import functools

import numpy as np

from nnopt.jit import inline
from nnopt.networks.weights import Floats

_BITS = 12
_WIDEST = 64


@functools.cache
def _quantiles() -> Floats:
    size = 2**_BITS + _WIDEST
    return -np.log((np.arange(size) + 0.5) / size)


def exponential_noise(generator: np.random.Generator) -> Floats:
    """Metropolis' rule: accept a rise in energy that is at most T times such a number."""
    return generator.permutation(_quantiles())


@inline
def next_seed(seed: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator: its top bits are good, and it takes four cycles."""
    return seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inline
def noise_offset(seed: np.uint64) -> np.uint64:
    return seed >> np.uint64(64 - _BITS)
